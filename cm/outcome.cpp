#include "iwarp/outcome.hpp"

namespace iwarp {

std::string_view to_string(Outcome outcome) {
  switch (outcome) {
    case Outcome::open: return "open";
    case Outcome::closed: return "closed";
    case Outcome::refused: return "refused";
    case Outcome::rejected: return "rejected";
    case Outcome::timed_out: return "timed_out";
    case Outcome::unreachable: return "unreachable";
    case Outcome::reset: return "reset";
    case Outcome::terminated: return "terminated";
    case Outcome::protocol_error: return "protocol_error";
    case Outcome::not_iwarp: return "not_iwarp";
    case Outcome::local_error: return "local_error";
  }
  return "unknown";
}

}  // namespace iwarp
