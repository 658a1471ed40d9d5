#include "transport/rds/node_state.hpp"

#include "cm/special_addresses.hpp"
#include "transport/rds/socket_state.hpp"
#include "transport/system/signals_blocked.hpp"

namespace iwarp::rds::detail {
namespace {

// How long a closing node waits for its peers to take its last acks and hang up.
constexpr std::chrono::milliseconds kGoodbyeLimit{500};
// A flood of requests must not keep the thread from its other work.
constexpr int kEventsPerTurn = 32;

Address validated(const Address& address, const NodeOptions& options) {
  const auto refuse = [](const std::string& why) {
    throw std::system_error{EINVAL, std::generic_category(), why};
  };
  if (is_wildcard(address)) refuse("a node needs one address, not " + address.to_string());
  if (std::min(options.send_depth, options.receive_depth) < Credits::kFewest) {
    refuse("send_depth and receive_depth must be at least " + std::to_string(Credits::kFewest));
  }
  if (options.max_peers == 0) refuse("max_peers cannot be 0");
  if (options.peer_timeout <= kNoWait || options.peer_timeout > std::chrono::hours{24}) {
    refuse("peer_timeout must be from 1 ms to 24 hours");
  }
  if (options.spin < std::chrono::microseconds{0} || options.spin > std::chrono::hours{24}) {
    refuse("spin must be from 0 to 24 hours");
  }
  return address;
}

// Signals are for the application's threads.
std::thread start_without_signals(std::function<void()> work) {
  const SignalsBlocked blocked;
  return std::thread{std::move(work)};
}

}  // namespace

NodeState::NodeState(const Address& address, const NodeOptions& options)
    : fabric{validated(address, options), options, alarm},
      host{fabric.address(),
           [this](std::uint16_t port, bool congested) {
             trace::rds::congestion({host.address}, port, congested);
           }},
      peers{host, fabric, alarm},
      progress{mutex,
               {[this] { return reap(); }, [this] { peers.arm(); }, fabric.completion_fd()},
               alarm.doorbell(),
               options.spin},
      info_{host.address},
      thread_{start_without_signals([this] { run(); })} {}

NodeState::~NodeState() {
  {
    const std::scoped_lock lock{mutex};
    is_stopping_ = true;
    alarm.doorbell().ring();
  }
  thread_.join();
}

void NodeState::settle() {
  if (std::exchange(announced_map_, host.map_version()) != host.map_version()) {
    peers.for_each([](Peer& peer) { peer.advance(); });
  }
  progress.wake_the_ready();
  for (SocketState* socket : watched_) socket->refresh_descriptor();
}

bool NodeState::reap() {
  const bool had_any = peers.reap();
  if (had_any) settle();
  return had_any;
}

Snapshot NodeState::snapshot() {
  Snapshot snapshot;
  host.describe(snapshot);
  if (const Device* device = fabric.device()) snapshot.device = device->name();
  peers.for_each([&snapshot](const Peer& peer) { peer.describe(snapshot); });
  return snapshot;
}

void NodeState::watch(SocketState& socket) {
  watched_.push_back(&socket);
  progress.count_descriptors(1);
}

void NodeState::unwatch(SocketState& socket) {
  if (std::erase(watched_, &socket) != 0) progress.count_descriptors(-1);
}

void NodeState::run() {
  ::pthread_setname_np(::pthread_self(), "iwarp-rds");
  const std::scoped_lock lock{mutex};
  std::vector<pollfd> sources;
  while (!is_stopping_) {
    take_turn(sources);
    if (!exit_drain_.is_wanted()) continue;
    drain(sources);
    exit_drain_.finish();
  }
  drain(sources);
  exit_drain_.finish();

  fabric.stop_listening();
  peers.for_each([](Peer& peer) { peer.leave("closed"); });
  const Time limit = Clock::now() + kGoodbyeLimit;
  while (peers.has_connections() && Clock::now() < limit) {
    alarm.set(limit);
    take_turn(sources);
  }
}

// Until the peers have acknowledged all that send() accepted, or have stopped making progress.
void NodeState::drain(std::vector<pollfd>& sources) {
  const auto set_draining = [this](bool is_on) {
    is_draining_ = is_on;
    peers.for_each([is_on](Peer& peer) { peer.set_draining(is_on); });
  };
  set_draining(true);
  while (!peers.are_drained()) {
    exit_drain_.heartbeat();
    alarm.set(Clock::now() + ExitDrain::kHeartbeat);
    take_turn(sources);
  }
  set_draining(false);
  settle();
}

void NodeState::take_turn(std::vector<pollfd>& sources) {
  const Progress::NextStep next_step =
      is_draining_ ? progress.reap_regardless() : progress.thread_turn();
  if (is_draining_ ? peers.are_drained() : is_stopping_ && !peers.has_connections()) return;
  const Device* device = fabric.device();
  sources.assign(source_count, {.fd = -1, .events = POLLIN});
  sources[doorbell].fd = alarm.doorbell().fd();
  sources[cm_events].fd = fabric.event_fd();
  if (device != nullptr) sources[device_events].fd = device->event_fd();
  if (next_step == Progress::NextStep::watch) sources[completions].fd = fabric.completion_fd();
  info_.add_sources(sources);

  sleep(sources, next_step);

  if (sources[doorbell].revents != 0) alarm.doorbell().silence();
  if (sources[device_events].revents != 0) peers.on_device_events();
  if (sources[cm_events].revents != 0) serve_cm_events();
  if (const Time now = Clock::now(); alarm.take_if_due(now)) {
    fabric.on_time(now);
    peers.on_time(now);
  }
  info_.serve(std::span{sources}.subspan(source_count), [this] { return snapshot(); });
  settle();
}

// While the application reaps, the ticks take no lock and so do not hold it up.
void NodeState::sleep(std::vector<pollfd>& sources, Progress::NextStep next_step) {
  if (next_step == Progress::NextStep::reap_on) mutex.give_way();
  const Time until = next_step == Progress::NextStep::reap_on ? Clock::now() : alarm.time();
  alarm.set_sleeping(true);
  mutex.unlock();
  if (next_step == Progress::NextStep::tick) {
    while (!poll_until(sources, std::min(until, Clock::now() + Progress::kTick)) &&
           Clock::now() < until && progress.application_was_here()) {
    }
  } else {
    poll_until(sources, until);
  }
  mutex.lock();
  alarm.set_sleeping(false);
}

void NodeState::serve_cm_events() {
  for (int count = 0; count < kEventsPerTurn; ++count) {
    const std::optional<CmEvent> event = fabric.next_event();
    if (!event) return;
    if (const std::optional<Peer::Call> call = peers.on_event(*event)) connect(*call);
  }
}

// Another thread may drop the connection meanwhile. The call keeps it alive, without an owner.
void NodeState::connect(const Peer::Call& call) {
  std::optional<CallFailed> failure;
  mutex.unlock();
  try {
    call.connection->connect(call.request);
  } catch (const CallFailed& thrown) {
    failure = thrown;
  }
  mutex.lock();
  if (failure) peers.on_failed_call(call.connection->number(), *failure);
}

}  // namespace iwarp::rds::detail
