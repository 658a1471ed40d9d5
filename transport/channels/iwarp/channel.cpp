#include "transport/channels/iwarp/channel.hpp"

#include "cm/node.hpp"
#include "trace/rdma_events.hpp"
#include "transport/channels/shm/attempt.hpp"

namespace iwarp::channels {
namespace {

using End = IwarpChannel::Report::End;

// Ours has not completed a Send that still waits when it closes, so nothing is owed. But programs
// post one and leave.
constexpr std::chrono::seconds kCloseTimeoutOfOurs{1};

constexpr std::chrono::seconds kNotReadyRepeat{2};

constexpr std::uint64_t kLongRead = 1U << 15;
constexpr std::uint64_t kMostUnacknowledged = 1U << 20;

}  // namespace

IwarpChannel::Stream::Stream(core::QueuePair& queue_pair, IwarpChannel& channel,
                             link::ByteStream& bytes, const Opening& opening)
    : state{queue_pair.context(),   queue_pair.requester(), queue_pair.responder(),
            opening.mpa_parameters, opening.peer,           opening.greets},
      transmitter{state, bytes},
      receiver{state, bytes, channel},
      allows_shared_memory{opening.allows_shared_memory},
      close_timeout{opening.close_timeout} {
  state.channel = &channel;
}

std::shared_ptr<IwarpChannel> IwarpChannel::attach(core::QueuePair& queue_pair,
                                                   core::QueuePair::Connected how,
                                                   DemandObserver on_demand) {
  auto channel = std::make_shared<IwarpChannel>(queue_pair, std::move(on_demand));
  queue_pair.attach(channel, how);
  return channel;
}

void IwarpChannel::bind(const trace::TraceId& trace_id, const progress::Waker& waker) {
  queue_pair_->serve([&] {
    if (is_stopped_) return;
    waker_ = waker;
    queue_pair_->context().trace_id = trace_id;
    queue_pair_->depend_on(waker.engine());
  });
}

void IwarpChannel::set_peer_path(const core::PathAttributes& path) {
  queue_pair_->serve([&] { peer_path_ = path; });
}

void IwarpChannel::start(link::ByteStream& bytes, const Opening& opening) {
  queue_pair_->serve([&] {
    if (end_ != End::none) return;
    bytes_ = &bytes;
    stream_.emplace(*queue_pair_, *this, bytes, opening);
    // What a faulty request does to the connection depends on who the peer is.
    queue_pair_->requester().hold_local_errors(opening.peer == Peer::unknown);
    queue_pair_->report_established(opening.mpa_parameters.ird, opening.mpa_parameters.ord);
    queue_pair_->report_peer_path(peer_path_);
    // The RTR leaves before the application can post, so no request shares its TCP segment.
    if (stream_->state.is_initiator()) stream_->transmitter.run();
  });
}

IwarpChannel::Report IwarpChannel::run(bool hung_up) {
  Report report;
  queue_pair_->serve([&] {
    if (stream_ && bytes_ != nullptr) {
      run_stream(hung_up, report);
    } else if (stream_) {
      run_after_close();
    } else if (bytes_ != nullptr && end_ == End::none) {
      // The queue pair has failed, and the connection waits for one of the programs to end it.
      bytes_->flush();
      const Receiver::Result result = discard_input(*bytes_);
      report.more = result == Receiver::Result::more;
      if (result == Receiver::Result::ended) report.end = End::stream_ended;
    }
    queue_pair_->settle();
    if (end_ != End::none) report.end = end_;
  });
  return report;
}

void IwarpChannel::run_stream(bool hung_up, Report& report) {
  StreamState& state = stream_->state;
  const bool had_held = release_held_requests();
  const std::uint32_t carried_out = state.carried_out;
  const std::uint64_t oldest = state.requester.oldest();
  const std::uint64_t position = stream_->receiver.position();
  const Receiver::Result received = stream_->receiver.run(hung_up);
  const bool has_news = state.carried_out != carried_out;
  if (state.peer != Peer::unknown) state.requester.hold_local_errors(false);
  run_shared_path(report);
  repeat_not_ready_if_due();

  // The requests before one that is refused still get their responses.
  if (!state.error || state.error->terminate == trace::Direction::sent) {
    const bool is_bulk = is_receiving_bulk(position);
    report.more |=
        stream_->transmitter.run(!delay_acknowledgement(has_news) && !is_bulk) || is_bulk;
  }
  end_delay_if_sent();
  if (had_held) stream_->bursts.sent(now());
  if (state.last_was_write) state.hand_over_if_due(waker_, has_news, oldest);

  const bool has_ended = received == Receiver::Result::ended;
  if (has_ended && is_time_to_close()) report.end = End::stream_ended;
  report.more |= received == Receiver::Result::more;
  report.peer_has_sent = state.peer_has_sent;
  report.deadline = cm::earliest(cm::earliest(report.deadline, stream_->transmitter.deadline()),
                                 cm::earliest(stream_->close_deadline, stream_->next_repeat));
  settle_error(has_ended);
}

SharedPath& IwarpChannel::shared_path() {
  Stream& stream = *stream_;
  if (stream.shared) return *stream.shared;
  const auto on_change = [this] {
    stream_->transmitter.run();
    settle_error(false);
  };
  stream.shared = std::make_shared<SharedPath>(
      SharedPath::Owner{queue_pair_, *this, stream.state, stream.transmitter, waker_,
                        stream.allows_shared_memory, on_change});
  return *(stream.state.shared = stream.shared.get());
}

void IwarpChannel::run_shared_path(Report& report) {
  StreamState& state = stream_->state;
  if (!stream_->shared) {
    const std::uint64_t messages =
        state.counts.send + state.counts.write + state.counts.read_request + state.sent.requests;
    if (stream_->allows_shared_memory && state.peer == Peer::ours && state.is_initiator() &&
        state.sent.has_greeted && !state.error && messages >= shm::kMessagesBeforeSharing) {
      shared_path().offer();
    }
    return;
  }
  const SharedPath::Report shared = stream_->shared->run();
  report.more |= shared.more;
  report.deadline = shared.deadline;
  state.waits_for_receive |= stream_->shared->waiting() != 0;
  if (state.peer_has_stopped) state.responder.stop_waiting();
}

bool IwarpChannel::delay_acknowledgement(bool has_news) {
  Stream& stream = *stream_;
  if (stream.state.peer != Peer::ours) return false;
  if (stream.delays_acknowledgement && !has_news) {
    if (waker_.is_deferred()) return true;
    stream.answers.waited_in_vain(now());
  }
  if (has_news) stream.answers.received(now());
  if (std::exchange(stream.delays_acknowledgement, false)) {
    waker_.cancel_deferral();
    return false;
  }
  return stream.delays_acknowledgement =
             has_news && stream.answers.expects_answer() && waker_.defer();
}

// A dead peer's FIN is behind what is not being read, but its host answers data with a reset.
void IwarpChannel::repeat_not_ready_if_due() {
  std::optional<progress::Time>& next = stream_->next_repeat;
  if (stream_->state.peer != Peer::ours || !stream_->receiver.has_paused()) return next.reset();
  const progress::Time time = now();
  if (next && time < *next) return;
  if (next) stream_->state.sent.has_said_not_ready = false;
  next = time + kNotReadyRepeat;
}

// After a long read more is likely to be there, and one acknowledgement can serve it all.
bool IwarpChannel::is_receiving_bulk(std::uint64_t position_before) {
  const std::uint64_t position = stream_->receiver.position();
  if (position - position_before >= kLongRead &&
      position - stream_->bulk_start < kMostUnacknowledged &&
      stream_->state.owes_acknowledgement(stream_->state.sent)) {
    return true;
  }
  stream_->bulk_start = position;
  return false;
}

void IwarpChannel::end_delay_if_sent() {
  const StreamState& state = stream_->state;
  if (!stream_->delays_acknowledgement || state.owes_acknowledgement(state.sent)) return;
  stream_->delays_acknowledgement = false;
  waker_.cancel_deferral();
}

// The program hears of the peer's close after the Sends before it, as long as it keeps taking them.
bool IwarpChannel::is_time_to_close() {
  const std::size_t queued =
      stream_->receiver.queued_bytes() + (stream_->shared ? stream_->shared->waiting() : 0);
  if (queued == 0) return true;
  if (std::exchange(stream_->queued_at_close, queued) != queued) {
    stream_->close_deadline =
        now() + (stream_->state.peer == Peer::ours ? kCloseTimeoutOfOurs : stream_->close_timeout);
  }
  return *stream_->close_deadline <= now();
}

void IwarpChannel::run_after_close() {
  stream_->receiver.deliver_queued();
  stream_->state.owed.clear();
  if (stream_->receiver.queued_bytes() != 0 && !stream_->state.error) return;
  end_stream();
  end_ = End::closed_locally;
  queue_pair_->report_disconnected();
}

void IwarpChannel::settle_error(bool has_ended) {
  StreamState& state = stream_->state;
  if (!state.error) return;
  const StreamError& error = *state.error;
  const bool is_sent = error.terminate == trace::Direction::sent;
  if (error.is_refusal && is_sent) {
    // Ours takes a Terminate to be about its oldest request, so all before that are answered first.
    if (state.peer != Peer::ours || state.owed.empty() || has_ended)
      state.responder.report_refusal_sent();
  } else if (!is_sent && !error.is_refusal &&
             queue_pair_->connected() == core::QueuePair::Connected::by_hand) {
    // The peer's failure is its own, until a request finds it gone.
    end_stream();
  } else if (!error.is_refusal || state.peer != Peer::ours) {
    state.context.raise(is_sent && wire::is_protection_error(error.violation)
                            ? IBV_EVENT_QP_ACCESS_ERR
                            : IBV_EVENT_QP_FATAL);
    state.context.fail(core::Stop::refusal);
  }
}

void IwarpChannel::transmit(std::size_t bytes) {
  if (!stream_) {
    const core::Requester& requester = queue_pair_->requester();
    if (!on_demand_ || end_ != End::none || requester.is_drained() ||
        std::exchange(has_told_of_demand_, true)) {
      return;
    }
    if (const auto patience = requester.wait_for_start()) on_demand_(weak_from_this(), *patience);
    return;
  }
  if (bytes_ == nullptr) return;
  if (stream_->shared && stream_->shared->carries_requests()) return stream_->shared->transmit();
  const progress::Time time = now();
  stream_->answers.posted(time);
  const auto verdict = stream_->bursts.posted(bytes, time);
  if (verdict == BurstDetector::Verdict::begin_holding) waker_.wake_later();
  if (verdict != BurstDetector::Verdict::send) return;

  const auto deadline = stream_->transmitter.deadline();
  const bool more = stream_->transmitter.run();
  stream_->bursts.sent(now());
  end_delay_if_sent();
  // The connection keeps the time, and the answer may be behind what is not being read.
  const bool has_new_deadline = cm::earliest(stream_->transmitter.deadline(), deadline) != deadline;
  if (more || has_new_deadline || stream_->receiver.has_paused() ||
      stream_->transmitter.is_holding()) {
    waker_.wake();
  }
  settle_error(false);
}

bool IwarpChannel::release_held_requests() {
  if (!stream_->bursts.is_holding()) return false;
  stream_->bursts.released(now());
  if (!stream_->state.error) stream_->transmitter.run();
  return true;
}

void IwarpChannel::stop(core::Stop why) {
  using core::Stop;
  bool stays_connected = false;
  if (stream_) {
    StreamState& state = stream_->state;
    // Another stack can be told only by a Terminate, which ends the connection.
    const bool is_ours = state.peer == Peer::ours;
    if (why == Stop::overflow || (why == Stop::local_error && !is_ours))
      state.fail(wire::kLocalFailure);
    // On InfiniBand one side's faulty request is nothing to the other. Moving a queue pair to the
    // error state, though, is how programs for iWARP end a connection.
    stays_connected = is_ours && why == Stop::local_error && !state.peer_has_stopped &&
                      (state.peer_has_sent || state.is_initiator());
    end_stream(why == Stop::closed ? std::nullopt : std::optional{wire::Control::Kind::stopped});
  }
  is_stopped_ = true;
  if (end_ == End::none && !stays_connected) end_ = End::closed_locally;
  if (!is_detached_) waker_.wake();
}

void IwarpChannel::end_stream(std::optional<wire::Control::Kind> final_control) {
  StreamState& state = stream_->state;
  if (stream_->shared) stream_->shared->end();
  if (bytes_ != nullptr) {
    // A program may leave right after posting, as it could if nothing had been held.
    if (stream_->shared && !stream_->shared->carries_requests() && !state.error) {
      state.carries_requests = true;
      stream_->transmitter.run();
    }
    release_held_requests();
    if (const auto& error = state.error) {
      const wire::Violation violation = error->violation;
      trace::terminate(state.context.trace_id, error->terminate, violation.layer, violation.type,
                       violation.code, wire::describe(violation));
      state.context.termination = {violation, error->terminate == trace::Direction::sent};
      end_ = End::terminated;
    }
    stream_->transmitter.finish(final_control);
  }
  trace::message_counts(state.context.trace_id, state.counts);
  state.responder.stop_waiting();
  state.requester.hold_local_errors(false);
  waker_.cancel_deferral();
  stream_.reset();
}

bool IwarpChannel::detach(DetachMode detach_mode) {
  bool goes_on = false;
  queue_pair_->serve([&] {
    goes_on = detach_mode == DetachMode::keep_queued && stream_ && stream_->close_deadline &&
              stream_->receiver.queued_bytes() != 0 && stream_->state.peer != Peer::ours &&
              !stream_->state.error;
    if (stream_ && !goes_on) end_stream();
    bytes_ = nullptr;
    if (goes_on) return queue_pair_->requester().report_peer_lost();
    is_detached_ = true;
    if (end_ == End::none) end_ = End::closed_locally;
    if (!is_stopped_ && detach_mode != DetachMode::exit) queue_pair_->report_disconnected();
  });
  return goes_on;
}

void IwarpChannel::give_up(bool may_come_later) {
  queue_pair_->serve([&] {
    if (stream_ || end_ != End::none) return;
    if (may_come_later && !queue_pair_->context().is_reliable()) {
      has_told_of_demand_ = false;
      return queue_pair_->requester().report_dropped();
    }
    end_ = End::closed_locally;
    queue_pair_->requester().report_peer_lost(true);
    waker_.wake();
  });
}

bool IwarpChannel::uses_shared_memory() const {
  bool uses = false;
  queue_pair_->serve(
      [&] { uses = stream_ && stream_->shared && stream_->shared->carries_requests(); });
  return uses;
}

IwarpChannel::Phase IwarpChannel::phase() const {
  Phase phase = Phase::ended;
  queue_pair_->serve([&] {
    if (end_ == End::none && !is_stopped_) phase = stream_ ? Phase::streaming : Phase::waiting;
  });
  return phase;
}

}  // namespace iwarp::channels
