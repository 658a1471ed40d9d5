#include "transport/connect/live/snapshot_builder.hpp"

#include "transport/connect/network_device.hpp"
#include "transport/core/queues/verbs_values.hpp"

namespace iwarp::connect {
namespace {

// Each device has a plan of its own, which all that it makes shares.
template <typename Kind>
std::vector<std::shared_ptr<Kind>> event_handlers_of(const NetworkDevice& device) {
  std::vector<std::shared_ptr<Kind>> found;
  for (const auto& event_handler : progress::all_event_handlers()) {
    auto one = std::dynamic_pointer_cast<Kind>(event_handler);
    if (one && one->plan() == device.settings().link.faults.get()) found.push_back(std::move(one));
  }
  return found;
}

status::Wait wait_of(const core::SendActivity& sends, const status::QueuePair& queue_pair) {
  using enum status::Wait;
  if (sends.outstanding == 0) return none;
  if (!sends.is_released && queue_pair.state == IBV_QPS_SQD) return rts;
  if (sends.has_lost_peer) return retries;
  if (sends.peer_lacks_receive) return peer_receive;
  return queue_pair.peer_number != 0 && !queue_pair.is_connected ? peer_rtr : answer;
}

}  // namespace

std::vector<std::shared_ptr<Connection>> connections_of(const NetworkDevice& device) {
  return event_handlers_of<Connection>(device);
}

status::Milliseconds milliseconds_since(progress::Time time) {
  return std::chrono::floor<std::chrono::milliseconds>(progress::now() - time).count();
}

status::Snapshot SnapshotBuilder::take(NetworkDevice& device) {
  status::Snapshot snapshot{.device = device.profile().name};
  for (const auto& listener : event_handlers_of<Listener>(device)) {
    snapshot.listeners.push_back({listener->trace_id().local, listener->is_by_hand(),
                                  static_cast<std::uint32_t>(listener->requests_waiting())});
  }

  ConnectionsByNode connections;
  for (const auto& connection : connections_of(device)) {
    connection->with_link([&](const link::Link& link) {
      connections[link.trace_id().node] = {.number = link.number(),
                                           .state = link.node().state(),
                                           .in_state = milliseconds_since(link.state_since()),
                                           .local = link.trace_id().local,
                                           .remote = link.trace_id().remote,
                                           .is_by_hand = connection->is_by_hand(),
                                           .uses_shared_memory = link.uses_shared_memory(),
                                           .is_muted = link.is_muted()};
    });
  }
  for (const auto& [node, connection] : connections) snapshot.connections.push_back(connection);
  std::ranges::sort(snapshot.connections, {}, &status::Connection::number);

  const Samples earlier = std::exchange(samples_, {});
  for (const auto& [number, queue_pair] : device.queue_pairs()) {
    // On roce0 the manager connects only placeholders, of which the program does not know.
    const bool is_placeholder = device.profile().is_roce() &&
                                queue_pair->connected() == core::QueuePair::Connected::by_manager;
    if (!is_placeholder && !queue_pair->is_inherited())
      snapshot.queue_pairs.push_back(describe(device, number, queue_pair, connections, earlier));
  }
  return snapshot;
}

status::QueuePair SnapshotBuilder::describe(NetworkDevice& device, std::uint32_t number,
                                            const std::shared_ptr<core::QueuePair>& queue_pair,
                                            const ConnectionsByNode& connections,
                                            const Samples& earlier) {
  core::ContextState context;
  core::SendActivity sends;
  core::ReceiveActivity receives;
  queue_pair->serve([&] {
    context = queue_pair->context();
    sends = queue_pair->requester().activity();
    receives = queue_pair->responder().activity();
  });
  const ibv_qp_state state = context.attributes.qp_state;
  status::QueuePair described{.number = number,
                              .type = queue_pair->type(),
                              .state = state,
                              .has_overrun = context.failure == core::Stop::overflow,
                              .peer = context.trace_id.remote,
                              .cm_local = context.call_id().local,
                              .cm_remote = context.call_id().remote,
                              .sends = sends.outstanding,
                              .receives = receives.posted,
                              .shares_receives = queue_pair->responder().shares_receives(),
                              .unpolled = sends.unpolled + receives.unpolled};
  if (state >= IBV_QPS_SQE) described.failure = core::to_verbs(context.failed_with);

  if (const auto found = connections.find(context.trace_id.node); found != connections.end()) {
    described.connection = found->second.number;
    described.is_connected = found->second.state == cm::State::offloaded;
  }
  if (queue_pair->type() != IBV_QPT_UD &&
      queue_pair->connected() == core::QueuePair::Connected::by_hand) {
    described.peer_number = context.attributes.dest_qp_num;
    const std::optional<Address> listener = device.listener_of_peer(number);
    described.peer = listener.value_or(Address{});
    described.is_connected |= !listener;  // to itself
  }

  if (receives.message_waits_since) {
    described.lacks_receive = true;
    described.lacked = milliseconds_since(*receives.message_waits_since);
  }
  described.wait = wait_of(sends, described);
  if (described.wait == status::Wait::none) return described;

  Sample sample{queue_pair, sends.position, sends.since.value_or(progress::now())};
  const auto seen = earlier.find(number);
  if (seen != earlier.end() && seen->second.position == sends.position &&
      seen->second.queue_pair.lock() == queue_pair) {
    sample.time = std::min(sample.time, seen->second.time);
  }
  samples_[number] = sample;
  described.waited = milliseconds_since(sample.time);
  described.oldest_operation = core::name_of(sends.operation);
  described.oldest_id = sends.id;
  return described;
}

}  // namespace iwarp::connect
