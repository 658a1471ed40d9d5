// What a link needs to know of its device's options.
#pragma once

#include <memory>

#include "cm/context.hpp"
#include "iwarp/handshake.hpp"
#include "transport/faults/plan.hpp"

namespace iwarp::link {

struct Settings {
  cm::Settings cm;
  Handshake handshake = Handshake::kernel;
  cm::Duration longest_silence = std::chrono::seconds{30};
  std::shared_ptr<faults::Plan> faults;  // null if there are none
};

}  // namespace iwarp::link
