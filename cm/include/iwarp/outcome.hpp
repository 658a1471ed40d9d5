#pragma once

#include <cstdint>
#include <string_view>

#include "iwarp/export.hpp"

namespace iwarp {

/// How a connection ended. The first cause counts: a reset after a Terminate is `terminated`.
enum class Outcome : std::uint8_t {
  open,            ///< It has not ended.
  closed,          ///< One side closed it in an orderly way.
  refused,         ///< Nothing listens on the port.
  rejected,        ///< The responding application said no.
  timed_out,       ///< The peer stayed silent.
  unreachable,     ///< The network has no way to the peer.
  reset,           ///< TCP was reset, or closed in the middle of the MPA exchange.
  terminated,      ///< One side sent an RDMAP Terminate.
  protocol_error,  ///< The peer's MPA frame is malformed, or its terms cannot be met.
  not_iwarp,       ///< The peer speaks another protocol.
  local_error,     ///< This side gave up or ran out of a resource.
};

/// The enumerator's name.
IWARP_API std::string_view to_string(Outcome outcome);

}  // namespace iwarp
