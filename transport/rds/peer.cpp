#include "transport/rds/peer.hpp"

#include "transport/rds/causes.hpp"

namespace iwarp::rds {
namespace {

using namespace std::chrono_literals;

// How long an ack that nobody demanded waits for a message to ride on.
constexpr auto kAckDelay = 20ms;
// A flush says only that something went wrong. The rdma_cm event that says what is given this long.
constexpr auto kEventGrace = 50ms;
// The winner's request is on its way.
constexpr auto kWaitForTheWinner = 20ms;
// A connection that carried nothing counts as a success once it has lasted this long.
constexpr auto kLastingConnection = 1s;
// A silent peer is probed this often before it has timed out.
constexpr unsigned kChecksPerTimeout = 10;
// A closing node waits no longer than this for a peer that does not listen.
constexpr auto kWaitForAListener = 1s;

constexpr Peer::Cause orderly(const char* name) { return {"orderly", name}; }

bool says_nothing_listens(const CmEvent& rejection) {
  constexpr int kInvalidServiceId = 8;  // InfiniBand's and RoCE's
  return rejection.status == -ECONNREFUSED || rejection.status == kInvalidServiceId;
}

}  // namespace

Peer::Peer(NodeParts& node_parts, const Address& address)
    : node_{node_parts},
      address_{address},
      session_{node_parts.host, address, std::random_device{}()},
      back_off_{std::random_device{}()} {}

Peer::~Peer() {
  end_connection(orderly(leaving_because_ != nullptr ? leaving_because_ : "closed"));
}

trace::RdsTraceId Peer::trace_id() const {
  return {node_.host.address, address_, connection_ ? connection_->trace_id() : trace::TraceId{}};
}

void Peer::start_timer(Time& timer, Clock::duration delay) {
  if (timer != kNever) return;
  timer = deadline_after(delay);
  node_.alarm.set(timer);
}

void Peer::plan_check() {
  start_timer(check_at_, Clock::duration{node_.fabric.options().peer_timeout} / kChecksPerTimeout);
}

// Coming up

void Peer::adopt(CmId id, Connection::Number number, Role role) {
  connection_ = std::make_shared<Connection>(std::move(id), number);
  node_.by_connection.emplace(number, this);
  role_ = role;
  state_ = role == Role::initiator ? State::connecting : State::accepting;
  retry_at_ = kNever;
  has_heard_ = false;
  silent_checks_ = 0;
  plan_check();
  trace::rds::connecting(trace_id(), name_of(role));
}

// ENOMEM is how a device says that the process may lock no more memory. The attempt fails, and the
// next finds room.
std::uint32_t Peer::create_queues() try {
  return connection_->create_queues(node_.fabric.device_for(connection_->context()),
                                    std::exchange(ring_size_, RingShare::Size::usual));
} catch (const CallFailed& failure) {
  if (failure.code() == std::errc::not_enough_memory) {
    ring_size_ = RingShare::Size::smallest;
    node_.free_memory();
  }
  throw;
}

void Peer::start_connecting() {
  retry_at_ = kNever;
  try {
    adopt(node_.fabric.make_id(), trace::next_node_number(), Role::initiator);
    connection_->resolve_address(node_.host.address, address_);
  } catch (const CallFailed& failure) {
    if (connection_) return drop(failure);
    trace::rds::connecting(trace_id(), name_of(Role::initiator));
    trace::rds::down(trace_id(), "connecting", cause_of(failure));
    plan_retry();
  }
}

std::optional<Rejection> Peer::check_request(const Greeting& request) {
  if (state_ == State::connecting) {
    ++node_.host.counters.ib_connect_raced;
    if (wins_race(node_.host.address, address_, silent_checks_ != 0)) return Rejection::lost_race;
  }
  if (session_.is_withdrawn(request)) return Rejection::lost_race;
  return std::nullopt;
}

// A peer that asks again has seen the connection fail, even if we have not.
void Peer::accept(CmId id, Connection::Number number, const Greeting& request) {
  if (state_ == State::connecting) {
    end_connection(orderly("lost_race"));
  } else if (connection_) {
    ++node_.host.counters.ib_listen_closed_stale;
    drop(Cause{"local", "replaced"});
  }
  adopt(std::move(id), number, Role::responder);
  std::uint32_t receives = 0;
  try {
    receives = create_queues();
    connection_->accept(session_.accept(request, receives));
  } catch (const CallFailed& failure) {
    if (receives == 0) connection_->reject(Rejection::unavailable);
    drop(failure);
  }
}

std::optional<Peer::Call> Peer::on_event(const CmEvent& event) {
  trace::rds::cm_event(trace_id(), event.type, event.status);
  try {
    return react(event);
  } catch (const CallFailed& failure) {
    drop(failure);
    return std::nullopt;
  }
}

std::optional<Peer::Call> Peer::react(const CmEvent& event) {
  switch (event.type) {
    case RDMA_CM_EVENT_ADDR_RESOLVED: connection_->resolve_route(); break;
    case RDMA_CM_EVENT_ROUTE_RESOLVED: return Call{connection_, session_.request(create_queues())};
    case RDMA_CM_EVENT_ESTABLISHED:
      // A responder is up with the first frame, which may come before this or after.
      if (state_ != State::connecting) break;
      if (const auto verdict =
              session_.accepted(event.private_data, connection_->receive_depth())) {
        drop(*verdict);
      } else {
        come_up();
        notice_progress();
        advance();
      }
      break;
    case RDMA_CM_EVENT_REJECTED: on_rejection(event); break;
    case RDMA_CM_EVENT_ADDR_ERROR:
    case RDMA_CM_EVENT_ROUTE_ERROR:
    case RDMA_CM_EVENT_CONNECT_ERROR:
    case RDMA_CM_EVENT_UNREACHABLE:
    case RDMA_CM_EVENT_DISCONNECTED:
    case RDMA_CM_EVENT_DEVICE_REMOVAL:
    case RDMA_CM_EVENT_ADDR_CHANGE:
    case RDMA_CM_EVENT_TIMEWAIT_EXIT: drop(cause_of(event.type, event.status)); break;
    // These cannot come to a connected id with a queue pair of its own. The trace has them.
    case RDMA_CM_EVENT_CONNECT_REQUEST:
    case RDMA_CM_EVENT_CONNECT_RESPONSE:
    case RDMA_CM_EVENT_MULTICAST_JOIN:
    case RDMA_CM_EVENT_MULTICAST_ERROR:
    default: break;
  }
  return std::nullopt;
}

// The status differs between devices, so only the data tells a rejection from a reset.
void Peer::on_rejection(const CmEvent& event) {
  const std::optional<Rejection> rejection = parse_rejection(event.private_data);
  if (rejection == Rejection::lost_race) {
    ++node_.host.counters.ib_connect_raced;
    end_connection(orderly("lost_race"));
    plan_retry(kWaitForTheWinner);
  } else if (rejection) {
    drop(Cause{"rejected", name_of(*rejection), static_cast<int>(*rejection), event.status});
  } else {
    drop(cause_of(event.type, event.status));
    if (drain_ == Drain::on && says_nothing_listens(event) &&
        Clock::now() - progressed_at_ >= kWaitForAListener) {
      on_no_progress();
    }
  }
}

void Peer::come_up() {
  state_ = State::up;
  up_since_ = last_active_ = Clock::now();
  silent_checks_ = 0;
  const Session::Resumption& resumption = session_.resumption();
  if (resumption.peer_restarted) trace::rds::peer_restarted(trace_id(), resumption.in_doubt);
  trace::rds::up(trace_id(), name_of(role_), times_up_++, resumption.resent);
}

// While up

void Peer::on_completion(const ibv_wc& completion) {
  Counters& counters = node_.host.counters;
  if (completion.status != IBV_WC_SUCCESS) {
    on_failed_completion(completion);
  } else if (Connection::is_send(completion)) {
    ++counters.ib_tx_cq_event;
    connection_->send_completed();
  } else {
    ++counters.ib_rx_cq_event;
    on_frame(connection_->receive_completed(completion));
  }
}

void Peer::on_frame(Bytes frame) {
  has_heard_ = true;
  const Session::Verdict verdict = session_.receive(frame);
  notice_progress();
  if (state_ == State::accepting && session_.is_up()) come_up();
  if (verdict) {
    drop(*verdict);
  } else if (session_.has_heard_goodbye()) {
    end_connection(orderly("peer_closed"));
    session_.forget_congestion();
    if (session_.has_messages()) plan_retry();
  }
}

void Peer::on_failed_completion(const ibv_wc& completion) {
  const bool is_flush = completion.status == IBV_WC_WR_FLUSH_ERR;
  // A failure before the connection is up has its event, and one after the first is no news.
  if (is_flush &&
      (state_ != State::up || leaving_because_ != nullptr || flushed_until_ != kNever)) {
    return;
  }
  trace::rds::completion_error(trace_id(), Connection::is_send(completion) ? "send" : "receive",
                               completion.status, completion.vendor_err);
  if (is_flush) return start_timer(flushed_until_, kEventGrace);
  if (completion.status == IBV_WC_LOC_LEN_ERR) ++node_.host.counters.recv_drop_bad_length;
  drop(cause_of(completion.status));
}

void Peer::advance() {
  if (state_ == State::up && flushed_until_ == kNever) {
    try {
      exchange_frames();
    } catch (const CallFailed& failure) {
      drop(failure);
    }
  } else if (state_ == State::down && session_.has_messages()) {
    start_timer(retry_at_, {});
  }
}

void Peer::exchange_frames() {
  Counters& counters = node_.host.counters;
  if (const std::uint32_t receives = connection_->refill()) {
    ++counters.ib_rx_refill_from_cq;
    session_.reposted(receives);
  }
  if (!connection_->transmit(session_)) ++counters.ib_tx_ring_full;
  if (session_.owes_ack()) start_timer(ack_at_, kAckDelay);
  plan_check();
}

void Peer::on_time(Time now) {
  const auto take_if_due = [now](Time& timer) {
    return timer <= now && std::exchange(timer, kNever) != kNever;
  };
  if (take_if_due(flushed_until_)) {
    drop(cause_of(IBV_WC_WR_FLUSH_ERR));
  }
  if (take_if_due(ack_at_) && session_.owes_ack()) {
    session_.acknowledge_now();
    advance();
  }
  if (take_if_due(check_at_)) check_for_life();
  if (take_if_due(progress_by_)) on_no_progress();
  if (take_if_due(retry_at_)) start_connecting();
  node_.alarm.set(std::min({flushed_until_, ack_at_, check_at_, progress_by_, retry_at_}));
}

// TCP notices a dead peer only while it has bytes to deliver, and we may be waiting for an ack, for
// credits or for a map. The checks stop on a connection where nothing happens and nothing is owed.
void Peer::check_for_life() {
  const bool has_heard = std::exchange(has_heard_, false);
  if (has_heard) last_active_ = Clock::now();
  if (has_heard || !session_.awaits_peer()) {
    silent_checks_ = 0;
    if (!has_heard) return;
  } else if (++silent_checks_ == kChecksPerTimeout) {
    ++node_.host.counters.conn_timed_out;
    return drop(Cause{"local", "timed_out"});
  } else {
    session_.probe();
  }
  plan_check();
  advance();
}

// Messages that no socket waits for

void Peer::take_over(const Port& port) {
  const bool had_orphans = session_.has_orphans();
  session_.orphan(port);
  if (!had_orphans && session_.has_orphans()) expect_progress();
}

void Peer::set_draining(bool is_on) {
  drain_ = is_on ? Drain::on : Drain::off;
  session_.use_overdraft(is_on);
  if (!is_on || !session_.has_messages()) return;
  expect_progress();
  session_.demand_ack();
  retry_now();
  advance();
}

void Peer::expect_progress() {
  progressed_at_ = Clock::now();
  progressed_to_ = session_.last_acknowledged();
  progress_by_ = kNever;
  start_timer(progress_by_, node_.fabric.options().peer_timeout);
}

void Peer::notice_progress() {
  if (progress_by_ != kNever && session_.last_acknowledged() != progressed_to_) expect_progress();
}

// A node that runs on can wait for a congested port for as long as its node answers.
void Peer::on_no_progress() {
  if (drain_ == Drain::on) {
    drain_ = Drain::given_up;
    if (session_.has_messages()) trace::rds::abandoned(trace_id(), session_.message_count());
  } else if (session_.has_orphans() &&
             Clock::now() - last_active_ < node_.fabric.options().peer_timeout) {
    expect_progress();
  } else if (const std::size_t count = session_.cancel_orphans()) {
    trace::rds::abandoned(trace_id(), count);
  }
}

// Going down

void Peer::drop(const CallFailed& failure) { drop(cause_of(failure)); }

void Peer::drop(Violation violation) { drop(Cause{"protocol", name_of(violation)}); }

void Peer::drop(const Cause& cause) {
  if (!connection_) return;
  if (leaving_because_ != nullptr) return end_connection(orderly(leaving_because_));
  ++node_.host.counters.conn_reset;
  end_connection(cause);
  plan_retry();
}

// Its requests are flushed, but nobody owns its number any more, so those completions are ignored.
void Peer::end_connection(const Cause& cause) {
  if (!connection_) return;
  const bool was_up = state_ == State::up;
  const char* opening = role_ == Role::initiator ? "connecting" : "accepting";
  trace::rds::down(trace_id(), was_up ? "up" : opening, cause);
  if (was_up) {
    if (session_.has_progressed() || Clock::now() - up_since_ > kLastingConnection)
      back_off_.reset();
    connection_->disconnect();
  }
  node_.by_connection.erase(connection_->number());
  connection_.reset();
  session_.disconnected();
  state_ = State::down;
  ack_at_ = check_at_ = flushed_until_ = kNever;
  if (std::exchange(is_hanging_up_, false)) {
    leaving_because_ = nullptr;
    session_.forget_congestion();
    if (session_.has_messages()) start_timer(retry_at_, {});
  }
}

// With nothing to send we still try for a while, since the peer may not know of the failure.
void Peer::plan_retry(std::chrono::microseconds at_least) {
  if (!session_.has_messages() && (times_up_ == 0 || back_off_.is_at_ceiling())) {
    session_.forget_congestion();
    return;
  }
  const std::chrono::microseconds delay = at_least + back_off_.next();
  trace::rds::back_off(trace_id(), back_off_.failures(), delay);
  start_timer(retry_at_, delay);
}

void Peer::retry_now() {
  back_off_.reset();
  if (std::exchange(retry_at_, kNever) != kNever) start_timer(retry_at_, {});
}

void Peer::leave(const char* reason) {
  leaving_because_ = reason;
  is_hanging_up_ = false;
  retry_at_ = kNever;
  if (state_ != State::up) return end_connection(orderly(reason));
  session_.say_goodbye();
  advance();
}

void Peer::hang_up() {
  leaving_because_ = "idle";
  is_hanging_up_ = true;
  session_.say_goodbye();
  advance();
}

bool Peer::can_hang_up() const {
  return state_ == State::up && leaving_because_ == nullptr && !session_.has_messages();
}

bool Peer::can_be_forgotten(Time now) const {
  if (session_.has_messages()) return false;
  return times_up_ == 0 || now - last_active_ >= node_.fabric.options().peer_timeout ||
         (state_ == State::down && retry_at_ == kNever);
}

void Peer::describe(Snapshot& snapshot) const {
  const auto opening = connection_ ? Snapshot::State::connecting : Snapshot::State::down;
  snapshot.connections.push_back({.peer = address_,
                                  .state = state_ == State::up ? Snapshot::State::up : opening,
                                  .initiator = connection_ && role_ == Role::initiator,
                                  .sending = session_.has_unsent(),
                                  .next_tx = session_.next_tx(),
                                  .next_rx = session_.next_rx(),
                                  .reconnects = times_up_ == 0 ? 0 : times_up_ - 1});
  session_.describe_queues(snapshot);
}

}  // namespace iwarp::rds
