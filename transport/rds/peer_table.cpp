#include "transport/rds/peer_table.hpp"

#include "transport/rds/causes.hpp"

namespace iwarp::rds {
namespace {

constexpr std::size_t kCompletionsPerBatch = 64;

}  // namespace

Peer* PeerTable::find(const Address& address) {
  const auto found = peers_.find(address);
  return found != peers_.end() ? &found->second : nullptr;
}

Peer* PeerTable::find_or_add(const Address& address) {
  if (Peer* known = find(address)) return known;
  if (peers_.size() >= node_.fabric.options().max_peers && !forget_one()) {
    ++node_.host.counters.conn_too_many_peers;
    return nullptr;
  }
  return &peers_.try_emplace(address, node_, address).first->second;
}

auto PeerTable::cheapest(auto is_eligible) {
  auto found = peers_.end();
  for (auto each = peers_.begin(); each != peers_.end(); ++each) {
    if (is_eligible(each->second) &&
        (found == peers_.end() || each->second.worth() < found->second.worth())) {
      found = each;
    }
  }
  return found;
}

// To that peer it will seem that we have restarted.
bool PeerTable::forget_one() {
  const Time now = Clock::now();
  const auto found = cheapest([now](const Peer& peer) { return peer.can_be_forgotten(now); });
  if (found == peers_.end()) return false;
  ++node_.host.counters.conn_evicted;
  found->second.leave("evicted");
  peers_.erase(found);
  return true;
}

void PeerTable::hang_up_on_one() {
  const auto found = cheapest([](const Peer& peer) { return peer.can_hang_up(); });
  if (found != peers_.end()) found->second.hang_up();
}

bool PeerTable::are_drained() const {
  return std::ranges::all_of(peers_, [](const auto& each) { return each.second.is_drained(); });
}

Peer* PeerTable::owner_of(Connection::Number number) const {
  const auto found = node_.by_connection.find(number);
  return found != node_.by_connection.end() ? found->second : nullptr;
}

// Completions

bool PeerTable::reap() try {
  const Device* device = node_.fabric.device();
  if (device == nullptr) return false;
  std::array<ibv_wc, kCompletionsPerBatch> room;
  const std::span<ibv_wc> batch = device->poll(room);

  std::array<Peer*, kCompletionsPerBatch> touched;
  auto touched_end = touched.begin();
  for (const ibv_wc& completion : batch) {
    Peer* peer = owner_of(Connection::number_in(completion));
    if (peer == nullptr) continue;
    if (std::find(touched.begin(), touched_end, peer) == touched_end) *touched_end++ = peer;
    peer->on_completion(completion);
  }
  std::for_each(touched.begin(), touched_end, [](Peer* peer) { peer->advance(); });
  return !batch.empty();
} catch (const CallFailed& failure) {
  lose_device(cause_of(failure));
  return true;
}

void PeerTable::arm() try {
  if (const Device* device = node_.fabric.device()) device->arm();
} catch (const CallFailed& failure) {
  lose_device(cause_of(failure));
}

// rdma_cm

std::optional<Peer::Call> PeerTable::on_event(const CmEvent& event) {
  if (event.type == RDMA_CM_EVENT_CONNECT_REQUEST) {
    on_request(event);
    return std::nullopt;
  }
  if (node_.fabric.is_listener(event.id)) {
    on_listener_event(event);
    return std::nullopt;
  }
  const Connection::Number number = Connection::number_in(*event.id);
  // What arrived before the end still counts: it may be a last ack, or a goodbye.
  if (event.type == RDMA_CM_EVENT_DISCONNECTED) {
    const NodeOptions& options = node_.fabric.options();
    std::size_t batches = node_.by_connection.size() *
                          ((options.send_depth + options.receive_depth) / kCompletionsPerBatch + 1);
    while (batches-- != 0 && reap()) continue;
  }
  const bool is_removal = event.type == RDMA_CM_EVENT_DEVICE_REMOVAL;
  if (is_removal) node_.fabric.release_device();
  Peer* peer = owner_of(number);
  std::optional<Peer::Call> call = peer != nullptr ? peer->on_event(event) : std::nullopt;
  if (is_removal) lose_device(cause_of(event.type));
  return call;
}

void PeerTable::on_failed_call(Connection::Number number, const CallFailed& failure) {
  if (Peer* peer = owner_of(number)) peer->drop(failure);
}

void PeerTable::on_request(const CmEvent& event) {
  CmId id{event.id};
  const Connection::Number number = trace::next_node_number();
  trace::RdsTraceId trace_id{.local_node = node_.host.address,
                             .connection = trace_id_of(*id, number)};
  const std::optional<Greeting> request = greeting_in(event, trace_id.connection.remote);
  if (request) trace_id.peer_node = request->sender;
  trace::rds::cm_event(trace_id, event.type, event.status);

  std::optional<Rejection> rejection;
  if (!request) {
    ++node_.host.counters.conn_bad_version;
    rejection = Rejection::incompatible;
  } else if (Peer* peer = find_or_add(request->sender)) {
    rejection = peer->check_request(*request);
    if (!rejection) return peer->accept(std::move(id), number, *request);
  } else {
    rejection = Rejection::too_many_peers;
  }
  trace::rds::reject(trace_id, name_of(*rejection));
  reject_request(*id, *rejection);
}

// A caller may not pose as a node on another host, which we would then go and call.
std::optional<Greeting> PeerTable::greeting_in(const CmEvent& request,
                                               const Address& source) const {
  const Address& own = node_.host.address;
  std::optional<Greeting> greeting = Greeting::parse(request.private_data, own.family);
  if (!greeting) return std::nullopt;
  greeting->sender.scope = own.scope;
  if (greeting->sender.ip != source.ip || greeting->sender == own) return std::nullopt;
  return greeting;
}

void PeerTable::on_listener_event(const CmEvent& event) {
  trace::rds::cm_event({node_.host.address}, event.type, event.status);
  if (event.type == RDMA_CM_EVENT_DEVICE_REMOVAL) {
    lose_device(cause_of(event.type));
  }
  if (event.type == RDMA_CM_EVENT_DEVICE_REMOVAL || event.type == RDMA_CM_EVENT_ADDR_CHANGE) {
    node_.fabric.listen_anew();
  }
}

// The device

// A port that goes down needs nothing: its connections fail by themselves, or outlast a short gap.
void PeerTable::on_device_events() {
  while (const Device* device = node_.fabric.device()) {
    const std::optional<ibv_event_type> event = device->next_event();
    if (!event) return;
    trace::rds::async_event({node_.host.address}, device->name().c_str(), *event);
    if (event == IBV_EVENT_DEVICE_FATAL) lose_device({"local", "device_lost"});
    if (event == IBV_EVENT_PORT_ACTIVE) for_each([](Peer& peer) { peer.retry_now(); });
  }
}

// The next connection opens whatever device serves the address then.
void PeerTable::lose_device(const Peer::Cause& cause) {
  node_.fabric.release_device();
  for_each([&cause](Peer& peer) { peer.drop(cause); });
}

void PeerTable::on_time(Time now) {
  for_each([now](Peer& peer) { peer.on_time(now); });
}

}  // namespace iwarp::rds
