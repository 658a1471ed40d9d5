// What a link needs to know of its device's options.
#pragma once

#include <memory>

#include "cm/context.hpp"
#include "iwarp/handshake.hpp"
#include "transport/faults/plan.hpp"

namespace iwarp::link {

// Whose numbers a listener's ports are. The last two are RoCE's: see port_mapper.hpp.
enum class PortSpace : std::uint8_t { tcp, connected, datagram };

struct Settings {
  cm::Settings cm;
  Handshake handshake = Handshake::kernel;
  PortSpace port_space = PortSpace::tcp;
  std::uint16_t mapped_port = 0;  // of the listener that took the connection, if that has one
  cm::Duration longest_silence = std::chrono::seconds{30};
  std::shared_ptr<faults::Plan> faults;  // the device's
};

}  // namespace iwarp::link
