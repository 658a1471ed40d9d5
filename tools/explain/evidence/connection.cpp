#include "tools/explain/evidence/connection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace iwarp::tools {
namespace {

// The two ends may disagree, and the lower rank is believed. A reset is what one end sees of the
// other's giving up, so it yields to a cause; once data could flow it yields to a close, too.
int rank_of_end_status(const End& end) {
  if (end.end_status->outcome == Outcome::closed) return 2;
  if (end.end_status->outcome != Outcome::reset) return 0;
  return end.was_established() ? 3 : 1;
}

}  // namespace

const char* name_of(Role role) { return role == Role::initiator ? "initiator" : "responder"; }

Role other_than(Role role) { return role == Role::initiator ? Role::responder : Role::initiator; }

bool is_failure(const Named<Outcome>& outcome) {
  return outcome && outcome != Outcome::closed && outcome != Outcome::open;
}

bool is_failure(std::string_view outcome) {
  return outcome != kUnknown && is_failure(Named<Outcome>{outcome});
}

std::vector<const End*> Connection::ends() const {
  std::vector<const End*> present;
  if (initiator) present.push_back(&*initiator);
  if (responder) present.push_back(&*responder);
  return present;
}

const End* Connection::end(Role role) const {
  const std::optional<End>& end = role == Role::initiator ? initiator : responder;
  return end ? &*end : nullptr;
}

Timestamp Connection::aligned(const End& end, Timestamp time) const {
  return end.role == Role::responder ? time - clock_offset : time;
}

Timestamp Connection::start() const {
  Timestamp earliest = Timestamp::max();
  for (const End* end : ends()) {
    if (end->timeline.empty()) continue;
    earliest = std::min(earliest, aligned(*end, end->timeline.front().time));
  }
  return earliest;
}

std::optional<std::string> Connection::address_of(Role role) const {
  const End& end = initiator ? *initiator : *responder;
  return end.role == role ? end.local : end.remote;
}

const End* Connection::witness() const {
  std::vector<const End*> ended = ends();
  std::erase_if(ended, [](const End* end) { return !end->end_status; });
  if (ended.empty()) return nullptr;
  return std::ranges::min(ended, {}, [this](const End* end) {
    return std::pair{rank_of_end_status(*end), aligned(*end, end->end_status->time)};
  });
}

bool Connection::has_queue_pairs() const {
  return initiator && initiator->queue_pair && responder && responder->queue_pair;
}

bool Connection::is_by_hand() const {
  return (initiator && initiator->purpose != Purpose::program) ||
         (responder && responder->purpose != Purpose::program);
}

std::optional<Transport> Connection::transport() const {
  if (const Transport* known = find(&End::transport)) return *known;
  if (std::ranges::any_of(ends(), &End::shows_protocol)) return Transport::iwarp;
  return std::nullopt;
}

std::optional<std::uint64_t> Connection::total(std::uint64_t SendQueueFacts::* count) const {
  if (!has_queue_pairs()) return std::nullopt;
  return initiator->queue_pair->sent.*count + responder->queue_pair->sent.*count;
}

std::optional<MessageCounts> Connection::messages() const {
  if (has_queue_pairs()) {
    const bool was_connected = std::ranges::any_of(ends(), [](const End* end) {
      return !end->cm || end->cm->has_sent(CmMessage::rtu) || end->queue_pair->sent.packets != 0 ||
             end->queue_pair->sent.acknowledged;
    });
    if (!was_connected) return std::nullopt;
    MessageCounts sum = initiator->queue_pair->sent.messages;
    for (const auto kind : kMessageKinds) sum.*kind += responder->queue_pair->sent.messages.*kind;
    return sum;
  }
  // What was still on its way at the end was counted by its sender alone.
  const MessageCounts* first = find(&End::messages);
  if (first == nullptr) return std::nullopt;
  MessageCounts most = *first;
  if (responder && responder->messages) {
    for (const auto kind : kMessageKinds) {
      most.*kind = std::max(most.*kind, (*responder->messages).*kind);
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

bool Connection::used_shared_memory() const {
  return std::ranges::any_of(ends(), &End::used_shared_memory);
}

std::vector<std::string> Connection::notes() const {
  std::vector<std::string> all = remarks;
  for (const End* end : ends()) {
    for (const std::string& note : end->notes) {
      if (diagnosis.summary.find(note) != std::string::npos) continue;
      all.push_back(fmt::format("At the {}: {}", name_of(*end->role), note));
    }
  }
  return all;
}

// Connections are large, so each moves once.
void sort_by_start(std::vector<Connection>& connections) {
  std::vector<std::pair<Timestamp, std::size_t>> order;
  order.reserve(connections.size());
  for (const Connection& one : connections) order.emplace_back(one.start(), order.size());
  if (std::ranges::is_sorted(order)) return;
  std::ranges::sort(order);
  std::vector<Connection> sorted;
  sorted.reserve(order.size());
  for (const auto& [start, place] : order) sorted.push_back(std::move(connections[place]));
  connections = std::move(sorted);
}

}  // namespace iwarp::tools
