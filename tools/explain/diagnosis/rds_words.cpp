#include "tools/explain/diagnosis/rds_words.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/common/words.hpp"

namespace iwarp::tools {
namespace {

std::string with_spaces(std::string name) {
  std::ranges::replace(name, '_', ' ');
  return name;
}

std::string rejection_words(const std::string& reason) {
  if (reason == "incompatible") return "not of this version of RDS";
  if (reason == "too_many_peers") return "one peer too many for max_peers";
  if (reason == "unavailable") return "one that could not be served just then";
  return with_spaces(reason);
}

std::string local_cause_words(const std::string& cause) {
  if (cause == "timed_out") return "the peer owed an answer and was silent for peer_timeout";
  if (cause == "replaced") return "the peer connected anew, having lost the old connection";
  if (cause == "device_lost") return "the device or its port went away";
  return with_spaces(cause);
}

}  // namespace

std::string words_for(const RdsEvent::Down& down) {
  if (down.kind == "cm_event") {
    if (down.status == 0) return down.cause;
    if (down.status < 0) return fmt::format("{} with {}", down.cause, error_text(down.status));
    return fmt::format("{} with status {}", down.cause, down.status);
  }
  if (down.kind == "completion") return "a completion with " + down.cause;
  if (down.kind == "call")
    return fmt::format("{} failed with {}", down.cause, error_text(down.number));
  if (down.kind == "rejected")
    return "the peer rejected the request as " + rejection_words(down.cause);
  if (down.kind == "protocol")
    return fmt::format("bad input from the peer ({})", with_spaces(down.cause));
  return local_cause_words(down.cause);
}

std::string words_for(const RdsEvent::Reject& reject) {
  return "It rejected a request as " + rejection_words(reject.reason);
}

std::string words_for(const RdsEvent::Clamp& clamp) {
  return fmt::format("It lowered {} from {} to {}, which is what {} allows", clamp.tunable,
                     clamp.wanted, clamp.granted, clamp.device);
}

std::string words_for(const RdsEvent::DeviceEvent& event) {
  return fmt::format("The device {} reported {}", event.device, event.name);
}

std::string words_for(const RdsEvent::ListenFailure& failure) {
  return "Listening failed with " + error_text(failure.error);
}

std::string words_for(const RdsEvent::Congestion& congestion) {
  return fmt::format("Port {} became congested, since its messages were not read in time",
                     congestion.port);
}

}  // namespace iwarp::tools
