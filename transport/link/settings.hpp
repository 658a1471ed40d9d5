// What a link needs to know of its device's options.
#pragma once

#include "cm/context.hpp"
#include "iwarp/handshake.hpp"

namespace iwarp::link {

struct Settings {
  cm::Settings cm;
  Handshake handshake = Handshake::kernel;
};

}  // namespace iwarp::link
