#include "tools/explain/joining/by_hand.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "tools/common/words.hpp"
#include "tools/explain/evidence/recording.hpp"
#include "tools/explain/joining/queue_pair_peers.hpp"

namespace iwarp::tools {
namespace {

using QueuePairPtr = std::shared_ptr<TracedQueuePair>;

// Its failing is nothing that a program sees, or that an adapter would have.
bool is_auxiliary(const Connection& connection) {
  const std::vector<const End*> ends = connection.ends();
  if (!connection.is_by_hand() || std::ranges::any_of(ends, [](const End* end) {
        return !end->faults.empty() || end->refusal;
      })) {
    return false;
  }
  return std::ranges::count(ends, Purpose::inquiry, &End::purpose) != 0 ||
         std::ranges::none_of(ends, &End::was_established);
}

void keep_last_contact(const End& caller) {
  if (!caller.own_queue_pair || !caller.end_status) return;
  const EndStatus& end_status = *caller.end_status;
  std::string& words = caller.own_queue_pair->last_contact;
  if (end_status.outcome == Outcome::rejected && caller.reply &&
      !caller.reply->private_data.empty()) {
    const std::vector<std::byte>& answer = caller.reply->private_data;
    words =
        fmt::format("the peer's process answered \"{}\"",
                    std::string_view{reinterpret_cast<const char*>(answer.data()), answer.size()});
  } else if (end_status.outcome == Outcome::refused) {
    words = fmt::format("nothing listened at {}, as when the peer's process has ended",
                        caller.remote.value_or("its address"));
  } else if (end_status.outcome == Outcome::unreachable ||
             end_status.outcome == Outcome::timed_out || end_status.input == Input::link_error) {
    words = fmt::format("connecting to {} failed with {}", caller.remote.value_or("its address"),
                        error_text(end_status.error));
  }
}

void keep_notes(const End& end) {
  if (!end.own_queue_pair) return;
  std::vector<std::string>& notes = end.own_queue_pair->notes;
  for (const std::string& note : end.notes) {
    if (std::ranges::count(notes, note) == 0) notes.push_back(note);
  }
}

std::string address_with(const PortAddress& address, std::uint32_t number) {
  const std::string host = host_of(address);
  return address_of({.host = host.empty() ? std::string{kUnknown} : host, .number = number});
}

const char* step_for(TracedQueuePair::Closing::How how) {
  return std::array{"ibv_destroy_qp", "IBV_QPS_RESET", "IBV_QPS_ERR", "exit"}.at(
      static_cast<std::size_t>(how));
}

std::vector<Moment> steps_of(const TracedQueuePair& queue_pair) {
  std::vector<Moment> steps{{queue_pair.created_at, Moment::Kind::state, "IBV_QPS_RESET"}};
  for (const auto& [time, state] : {std::pair{queue_pair.init_at, "IBV_QPS_INIT"},
                                    std::pair{queue_pair.ready_at, "IBV_QPS_RTR"},
                                    std::pair{queue_pair.sending_at, "IBV_QPS_RTS"}}) {
    if (time) steps.push_back({*time, Moment::Kind::state, state});
  }
  for (const ProgramEvent& failure : queue_pair.failures)
    steps.push_back({failure.time, Moment::Kind::trouble, failure.name, failure.opcode});
  if (const auto closing = queue_pair.closing())
    steps.push_back({closing->time, Moment::Kind::detail, step_for(closing->how)});
  std::ranges::stable_sort(steps, {}, &Moment::time);
  return steps;
}

End end_for(const QueuePairPtr& queue_pair, Role role) {
  End end{.role = role,
          .local = address_with(queue_pair->address, queue_pair->number),
          .clock = queue_pair->clock,
          .process = queue_pair->process,
          .observed_until = queue_pair->observed_until,
          .timeline = steps_of(*queue_pair),
          .connected_at = queue_pair->ready_at.value_or(queue_pair->created_at),
          .purpose = Purpose::by_hand,
          .own_queue_pair = queue_pair,
          .held_request = queue_pair->held_request};
  if (queue_pair->dest_qp_num)
    end.remote = address_with(queue_pair->destination, *queue_pair->dest_qp_num);
  if (queue_pair->closed) end.application.destroyed_at = queue_pair->closed->time;
  return end;
}

void complete(End& end, const QueuePairPeers& peers) {
  if (!end.own_queue_pair) return;
  TracedQueuePair& queue_pair = *end.own_queue_pair;
  queue_pair.is_listed = true;
  queue_pair.is_listed_as_failed = queue_pair.has_failed();
  end.peer_queue_pair = peers.of(queue_pair);
  for (const std::string& note : queue_pair.notes) record_note(end, note);
  if (end.purpose == Purpose::program) return;
  // The pass-through tracer does not know the software device's connection.
  for (const ProgramEvent& failure : queue_pair.failures) {
    if (end.event(failure.name) == nullptr) end.application.events.push_back(failure);
  }
}

void complete(Connection& connection, const QueuePairPeers& peers) {
  if (connection.initiator) complete(*connection.initiator, peers);
  if (connection.responder) complete(*connection.responder, peers);
}

bool wants_connection(const TracedQueuePair& queue_pair, const QueuePairPeers& peers) {
  if (!queue_pair.is_due) return false;
  if (queue_pair.has_failed()) return !queue_pair.is_listed_as_failed;
  if (!queue_pair.dest_qp_num || queue_pair.is_listed) return false;
  const QueuePairPtr peer = peers.of(queue_pair);
  return !peer || !peer->is_listed_as_failed;
}

Connection connection_for(const QueuePairPtr& queue_pair, const QueuePairPeers& peers) {
  Connection connection{.initiator = end_for(queue_pair, Role::initiator)};
  const QueuePairPtr peer = peers.of(*queue_pair);
  if (peer && peer != queue_pair && (!peer->dest_qp_num || peers.of(*peer) == queue_pair)) {
    connection.responder = end_for(peer, Role::responder);
    connection.initiator->remote = connection.responder->local;
    connection.clock_offset = lead_of_peer(*queue_pair, *peer);
  }
  complete(connection, peers);
  return connection;
}

}  // namespace

void join_queue_pairs(std::vector<Connection>& connections,
                      std::span<const QueuePairPtr> queue_pairs) {
  std::erase_if(connections, [](const Connection& connection) {
    if (!is_auxiliary(connection)) return false;
    if (connection.initiator) keep_last_contact(*connection.initiator);
    for (const End* end : connection.ends()) keep_notes(*end);
    return true;
  });
  const QueuePairPeers peers{queue_pairs};
  for (Connection& connection : connections) complete(connection, peers);

  // The one whose request failed stands as the initiator.
  std::vector<QueuePairPtr> in_order{queue_pairs.begin(), queue_pairs.end()};
  std::ranges::stable_partition(in_order, [](const QueuePairPtr& queue_pair) {
    return std::ranges::any_of(queue_pair->failures, &ProgramEvent::is_completion);
  });
  const std::size_t before = connections.size();
  for (const QueuePairPtr& queue_pair : in_order) {
    if (wants_connection(*queue_pair, peers))
      connections.push_back(connection_for(queue_pair, peers));
  }
  if (connections.size() != before) sort_by_start(connections);
}

}  // namespace iwarp::tools
