#include "tools/explain/connection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace iwarp::tools {
namespace {

Role other_than(Role role) { return role == Role::initiator ? Role::responder : Role::initiator; }

// The two ends may disagree, and the lower rank is believed. A reset is what one end sees of the
// other's giving up, so it yields to a cause; once data could flow it yields to a close, too.
int rank_of_fate(const End& end) {
  if (end.fate->outcome == "closed") return 2;
  if (end.fate->outcome != "reset") return 0;
  return std::ranges::count(end.states, "OFFLOADED") == 0 ? 1 : 3;
}

const End* witness_of(const Connection& connection) {
  std::vector<const End*> ends = connection.ends();
  std::erase_if(ends, [](const End* end) { return !end->fate; });
  if (ends.empty()) return nullptr;
  return std::ranges::min(
      ends, {}, [](const End* end) { return std::pair{rank_of_fate(*end), end->fate->time}; });
}

}  // namespace

const char* name_of(Role role) { return role == Role::initiator ? "initiator" : "responder"; }

bool is_failure(std::string_view outcome) {
  return outcome != "closed" && outcome != "open" && outcome != kUnknownOutcome;
}

std::vector<const End*> Connection::ends() const {
  std::vector<const End*> present;
  if (initiator) present.push_back(&*initiator);
  if (responder) present.push_back(&*responder);
  return present;
}

TraceTime Connection::start() const {
  TraceTime earliest = TraceTime::max();
  for (const End* end : ends()) {
    if (!end->timeline.empty()) earliest = std::min(earliest, end->timeline.front().time);
  }
  return earliest;
}

std::optional<std::string> Connection::address_of(Role role) const {
  const End& end = initiator ? *initiator : *responder;
  return end.role == role ? end.local : end.remote;
}

std::string Connection::outcome() const {
  if (std::ranges::none_of(ends(), &End::shows_protocol)) return std::string{kUnknownOutcome};
  const End* witness = witness_of(*this);
  return witness != nullptr ? witness->fate->outcome : "open";
}

std::string Connection::summary() const {
  if (outcome() == kUnknownOutcome) {
    return "The trace has the program's calls and events, but not what happened on the wire.";
  }
  const End* witness = witness_of(*this);
  if (witness == nullptr) return "The connection had not ended when the trace did.";
  if (witness->fate->outcome == "terminated" && terminated_by()) {
    return fmt::format("The {} sent a Terminate: {}.", name_of(*terminated_by()),
                       find(&End::terminate)->meaning);
  }
  return fmt::format("At the {}, {}.", name_of(*witness->role), witness->fate->reason);
}

// What was still on its way at the end was counted by its sender alone.
std::optional<MessageCounts> Connection::messages() const {
  std::optional<MessageCounts> most = find(&End::messages);
  if (responder && responder->messages) {
    for (const auto kind : {&MessageCounts::send, &MessageCounts::write,
                            &MessageCounts::read_request, &MessageCounts::read_response}) {
      (*most).*kind = std::max((*most).*kind, (*responder->messages).*kind);
    }
  }
  return most;
}

std::optional<Role> Connection::terminated_by() const {
  for (const End* end : ends()) {
    if (end->terminate) return end->terminate->sent ? *end->role : other_than(*end->role);
  }
  return std::nullopt;
}

std::vector<std::string> Connection::notes() const {
  std::vector<std::string> all;
  for (const End* end : ends()) {
    for (const std::string& note : end->notes) {
      all.push_back(fmt::format("At the {}: {}", name_of(*end->role), note));
    }
  }
  return all;
}

}  // namespace iwarp::tools
