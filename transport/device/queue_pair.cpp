#include "transport/device/queue_pair.hpp"

#include "transport/device/queues/verbs_values.hpp"

namespace iwarp::device {
namespace {

using End = QueuePair::Report::End;

std::shared_ptr<ReceiveQueue> receive_queue_for(const QueuePair::Setup& setup) {
  if (setup.shared_receives) return setup.shared_receives;
  return std::make_shared<ReceiveQueue>(setup.domain, setup.sizes.receives,
                                        setup.sizes.receive_slices);
}

}  // namespace

QueuePair::QueuePair(Setup setup)
    : on_event_{std::move(setup.on_event)},
      queues_{.domain = setup.domain,
              .number = Adapter::next_queue_pair_number(),
              .sends = SendQueue{setup.sizes},
              .receives = receive_queue_for(setup),
              .receives_are_shared = setup.shared_receives != nullptr,
              .send_completions = setup.send_completions,
              .receive_completions = setup.receive_completions} {}

QueuePair::Phase QueuePair::phase() const {
  const std::scoped_lock lock{mutex_};
  return phase_;
}

trace::Subject QueuePair::subject() const {
  const std::scoped_lock lock{mutex_};
  return queues_.subject;
}

std::optional<cm::Terms> QueuePair::terms() const {
  const std::scoped_lock lock{mutex_};
  return terms_;
}

void QueuePair::post(const SendRequest& request) {
  if (request.operation >= Operation::receive) {
    throw_error(EINVAL, "that operation appears in completions only, and cannot be posted");
  }
  const std::scoped_lock lock{mutex_};
  check_portability(request);
  enqueue(request).confirmed =
      connection_is_hidden_ && request.signaled && request.operation == Operation::write;
}

void QueuePair::post_local(const SendRequest& request,
                           const std::function<bool(const Requester&)>& perform) {
  const std::scoped_lock lock{mutex_};
  PostedSend& posted = enqueue(request);
  if (phase_ != Phase::failed && !perform(queues_.requester())) {
    posted.status = Status::window_bind_error;
  }
}

void QueuePair::post(const ReceiveRequest& request) {
  if (queues_.receives_are_shared)
    throw_error(EINVAL, "the queue pair takes its receives from a shared queue");
  const std::scoped_lock lock{mutex_};
  const std::uint32_t capacity = queues_.receives->post(request);
  trace::post(queues_.subject, {number(), request.id, name_of(Operation::receive), capacity});
  if (phase_ == Phase::failed) queues_.flush();
}

void QueuePair::check(const SendRequest& request) {
  const std::scoped_lock lock{mutex_};
  check_portability(request);
  queues_.sends.check(request);
}

void QueuePair::transmit() {
  const std::scoped_lock lock{mutex_};
  if (phase_ == Phase::failed) queues_.flush();
  if (phase_ == Phase::abandoned) fail_if_sending();
  if (!stream_) return;
  const auto verdict =
      stream_->bursts.posted(std::exchange(bytes_posted_, 0), std::chrono::steady_clock::now());
  if (verdict == BurstDetector::Verdict::begin_holding) waker_.wake_later();
  if (verdict != BurstDetector::Verdict::send) return;
  const bool more = stream_->transmitter.run();
  stream_->bursts.sent(std::chrono::steady_clock::now());
  if (more || stream_->transmitter.holding_until()) waker_.wake();
  settle_fault();
}

PostedSend& QueuePair::enqueue(const SendRequest& request) {
  if (phase_ == Phase::idle) throw_error(EINVAL, "the queue pair is not connected");
  PostedSend& posted = queues_.sends.push(request);
  trace::post(queues_.subject, {number(), request.id, name_of(request.operation), posted.length});
  bytes_posted_ += posted.length;
  return posted;
}

void QueuePair::check_portability(const SendRequest& request) {
  const auto forgive = [this](trace::Note note, const char* what) {
    if (stream_) stream_->state.note(note);
    if (queues_.strict()) throw_error(EINVAL, what);
  };
  if (request.operation == Operation::send_with_immediate) {
    forgive(trace::Note::send_with_immediate, "iWARP has no Send with immediate data");
  }
  if (awaits_response(request.operation) && terms_ && terms_->ord == 0) {
    forgive(trace::Note::read_with_ord_zero,
            "the connection's ORD is 0, which allows no Read or atomic");
  }
}

std::size_t QueuePair::send_queue_room() const {
  const std::scoped_lock lock{mutex_};
  return queues_.sends.room();
}

void QueuePair::limit_peer_to(const Access& rights) {
  const std::scoped_lock lock{mutex_};
  queues_.peer_rights = rights;
}

void QueuePair::hide_connection() {
  const std::scoped_lock lock{mutex_};
  connection_is_hidden_ = true;
  if (phase_ == Phase::idle) phase_ = Phase::connecting;
}

void QueuePair::fail() {
  const std::scoped_lock lock{mutex_};
  enter_failed(End::closed_locally);
}

void QueuePair::reset() {
  const std::scoped_lock lock{mutex_};
  clear();
}

void QueuePair::destroy() {
  const std::scoped_lock lock{mutex_};
  clear();
  phase_ = Phase::failed;
}

void QueuePair::clear() {
  stop_stream();
  std::exchange(waker_, {}).wake();
  queues_.discard();
  queues_.subject = {};
  queues_.overflowed = false;
  phase_ = Phase::idle;
  end_ = End::none;
  terms_.reset();
  connection_is_hidden_ = false;
  queues_.peer_rights.reset();
}

void QueuePair::attach(const trace::Subject& subject, const Waker& waker) {
  const std::scoped_lock lock{mutex_};
  if (queues_.subject.node != 0 || phase_ == Phase::failed) {
    throw_error(EINVAL, "the queue pair has been used for a connection, or has failed");
  }
  queues_.subject = subject;
  waker_ = waker;
  queues_.send_completions->depend_on(waker.engine());
  queues_.receive_completions->depend_on(waker.engine());
  phase_ = Phase::connecting;
}

void QueuePair::start(std::uint64_t node, link::ByteStream& stream, const cm::Terms& terms) {
  const std::scoped_lock lock{mutex_};
  if (node != queues_.subject.node || phase_ != Phase::connecting) return;
  terms_ = terms;
  stream_.emplace(queues_, stream, terms, waker_);
  phase_ = Phase::streaming;
  trace::qp_state(queues_.subject, number(), IBV_QPS_RTS);
  // The RTR leaves before the application can post, so it has a TCP segment to itself.
  if (terms.role == cm::Role::initiator) stream_->transmitter.run();
}

QueuePair::Report QueuePair::progress(std::uint64_t node, bool hung_up) {
  const std::scoped_lock lock{mutex_};
  if (node != queues_.subject.node) return {.end = End::closed_locally};
  if (!stream_) return {.end = end_};

  const bool had_held = release_held_requests();
  Report report;
  const Receiver::Result received = stream_->receiver.run(hung_up);
  const std::optional<Fault>& fault = stream_->state.fault;
  // The requests before a peer's violation still get their responses.
  if (!fault || fault->terminate == trace::Direction::sent)
    report.more = stream_->transmitter.run();

  if (had_held) stream_->bursts.sent(std::chrono::steady_clock::now());
  report.more |= received == Receiver::Result::more;
  report.peer_has_sent = stream_->state.peer_has_sent;
  report.deadline = stream_->transmitter.deadline();
  if (received == Receiver::Result::stalled) report.stalled_at = stream_->receiver.position();
  settle_fault();
  report.end = stream_ && received == Receiver::Result::ended ? End::stream_ended : end_;
  return report;
}

void QueuePair::detach(std::uint64_t node, bool flush) {
  const std::scoped_lock lock{mutex_};
  if (node != queues_.subject.node) return;
  waker_ = {};
  stop_stream();
  if (!flush || phase_ == Phase::failed) return;
  if (connection_is_hidden_) {
    phase_ = Phase::abandoned;
    fail_if_sending();
  } else {
    enter_failed(End::closed_locally);
  }
}

// On InfiniBand a request fails only when its retries have run out. Programs that post a few more
// than they need, and finish with what has completed by then, lean on that.
void QueuePair::fail_if_sending() {
  constexpr std::chrono::milliseconds kRetriesLast{500};
  if (queues_.sends.head() == queues_.sends.tail() || std::exchange(is_retrying_, true)) return;
  Progress::call_at(deadline_after(kRetriesLast), [self = weak_from_this()] {
    if (const auto alive = self.lock()) alive->give_up_retrying();
  });
}

void QueuePair::give_up_retrying() {
  const std::scoped_lock lock{mutex_};
  SendQueue& sends = queues_.sends;
  is_retrying_ = false;
  if (phase_ != Phase::abandoned || sends.head() == sends.tail()) return;
  sends.at(sends.head()).status = Status::peer_gone;
  enter_failed(End::closed_locally);
}

bool QueuePair::release_held_requests() {
  if (!stream_ || !stream_->bursts.is_holding()) return false;
  stream_->bursts.released(std::chrono::steady_clock::now());
  if (!stream_->state.fault) stream_->transmitter.run();
  return true;
}

void QueuePair::settle_fault() {
  StreamState& state = stream_->state;
  if (queues_.overflowed) state.fail(wire::kLocalFailure);
  if (!state.fault) return;
  const wire::Violation violation = state.fault->violation;
  const bool sent = state.fault->terminate == trace::Direction::sent;
  trace::terminate(queues_.subject, state.fault->terminate, violation.layer, violation.type,
                   violation.code, wire::describe(violation));
  if (sent) stream_->transmitter.send_terminate(*state.fault);
  raise(sent && wire::is_protection_error(violation) ? IBV_EVENT_QP_ACCESS_ERR
                                                     : IBV_EVENT_QP_FATAL);
  enter_failed(End::terminated);
}

void QueuePair::stop_stream() {
  // A program may leave right after posting, as it could if nothing had been held.
  release_held_requests();
  if (stream_) trace::message_counts(queues_.subject, stream_->state.counts);
  stream_.reset();
}

void QueuePair::enter_failed(End end) {
  if (phase_ == Phase::failed) return;
  stop_stream();
  phase_ = Phase::failed;
  end_ = end;
  trace::qp_state(queues_.subject, number(), IBV_QPS_ERR);
  queues_.flush();
  if (queues_.receives_are_shared) raise(IBV_EVENT_QP_LAST_WQE_REACHED);
  waker_.wake();
}

void QueuePair::raise(ibv_event_type event) {
  trace::async_event(queues_.subject, number(), event);
  if (on_event_) on_event_(event);
}

}  // namespace iwarp::device
