#include "tools/explain/joining/traced_wire.hpp"

#include <algorithm>
#include <iterator>

#include "tools/explain/joining/matching.hpp"

namespace iwarp::tools {
namespace {

using std::chrono::nanoseconds;

std::vector<Sighting> sightings_of_requests(const std::vector<Connection>& connections) {
  std::vector<Sighting> sightings;
  for (std::size_t id = 0; id < connections.size(); ++id) {
    const End& end = *connections[id].ends().front();
    if (end.shows_protocol() || !end.local || !end.remote || !end.connected_at) continue;
    sightings.push_back({id, AddressPair::of(end), end.clock, *end.connected_at,
                         std::max(*end.connected_at, end.observed_until)});
  }
  return sightings;
}

// The event's time less the message's, by their own clocks.
std::optional<nanoseconds> lag_of(const End& traced, const char* event, const End& sender,
                                  CmMessage message) {
  const ProgramEvent* told = traced.event(event);
  if (told == nullptr || !sender.cm->has_sent(message)) return std::nullopt;
  return told->time - sender.cm->sent(message).first;
}

// How far the trace's clock is ahead of the capture's. A program is told of a message after it has
// passed, and sends one after the event that leads to it.
nanoseconds lead_of(const std::optional<End>& traced, const Connection& wire) {
  if (!traced) return {};
  const End& initiator = *wire.initiator;
  const End& responder = *wire.responder;
  const bool initiates = traced->role == Role::initiator;
  const End& peer = initiates ? responder : initiator;
  const auto answer = responder.cm->has_sent(CmMessage::rep) ? CmMessage::rep : CmMessage::rej;
  const std::optional<nanoseconds> least =
      initiates ? lag_of(*traced, "RDMA_CM_EVENT_ROUTE_RESOLVED", initiator, CmMessage::req)
                : lag_of(*traced, "RDMA_CM_EVENT_CONNECT_REQUEST", responder, answer);
  std::optional<nanoseconds> most;
  for (const auto& [event, message] :
       {std::pair{"RDMA_CM_EVENT_CONNECT_REQUEST", CmMessage::req},
        std::pair{"RDMA_CM_EVENT_REJECTED", CmMessage::rej},
        std::pair{"RDMA_CM_EVENT_ESTABLISHED", initiates ? CmMessage::rep : CmMessage::rtu},
        std::pair{"RDMA_CM_EVENT_DISCONNECTED", CmMessage::dreq}}) {
    const std::optional<nanoseconds> lag = lag_of(*traced, event, peer, message);
    // The clocks of a long connection drift, so a limit that contradicts the first is passed over.
    if (lag && *lag >= least.value_or(*lag)) most = std::min(*lag, most.value_or(*lag));
  }
  if (!most)
    return traced->connected_at.value_or(*initiator.connected_at) - *initiator.connected_at;
  const bool may_be_one_clock = least && least->count() <= 0 && most->count() >= 0;
  return may_be_one_clock ? nanoseconds{} : *most - nanoseconds{1};
}

void add_wire_to(std::optional<End>& traced, End captured, nanoseconds lead) {
  if (!traced) {
    traced = std::move(captured);
    return;
  }
  for (Moment& moment : captured.timeline) {
    moment.time += lead;
    traced->timeline.push_back(std::move(moment));
  }
  std::ranges::stable_sort(traced->timeline, {}, &Moment::time);
  traced->transport = captured.transport;
  traced->queue_pair = std::move(captured.queue_pair);
  traced->cm = std::move(captured.cm);
}

}  // namespace

void add_captured_wire(std::vector<Connection>& connections, std::vector<Connection> captured) {
  if (captured.empty()) return;
  if (connections.empty()) {
    connections = std::move(captured);
    return sort_by_start(connections);
  }
  std::vector<bool> is_traced(captured.size());
  for (const auto [left, right] :
       match_sightings(sightings_of_requests(connections), sightings_of_requests(captured))) {
    Connection& connection = connections[left];
    Connection& wire = captured[right];
    const nanoseconds initiators_lead = lead_of(connection.initiator, wire);
    const nanoseconds responders_lead = lead_of(connection.responder, wire);
    connection.clock_offset = responders_lead - initiators_lead;
    add_wire_to(connection.initiator, std::move(*wire.initiator), initiators_lead);
    add_wire_to(connection.responder, std::move(*wire.responder), responders_lead);
    std::ranges::move(wire.remarks, std::back_inserter(connection.remarks));
    is_traced[right] = true;
  }
  for (std::size_t id = 0; id < captured.size(); ++id) {
    if (!is_traced[id]) connections.push_back(std::move(captured[id]));
  }
  sort_by_start(connections);
}

}  // namespace iwarp::tools
