#pragma once

#include <cstdint>

namespace iwarp {

/// Who does TCP while a connection opens.
enum class Handshake : std::uint8_t {
  kernel,   ///< A kernel socket.
  segment,  ///< The connection manager, on a raw socket. Needs CAP_NET_RAW and CAP_NET_ADMIN.
};

}  // namespace iwarp
