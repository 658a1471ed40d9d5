#include "transport/channels/iwarp/shared_path.hpp"

#include "trace/rdma_events.hpp"
#include "transport/channels/shm/attempt.hpp"

namespace iwarp::channels {
namespace {

using Kind = wire::Control::Kind;

// An answer that comes sooner shows that the peer is awake.
constexpr unsigned kIdlePollsBeforeFence = 128;

wire::Opcode opcode_of(Operation operation) {
  const bool is_write =
      operation == Operation::write || operation == Operation::write_with_immediate;
  return is_write ? wire::Opcode::write : wire::Opcode::send;
}

}  // namespace

void SharedPath::offer() {
  shm::attempt(owner_.state.context.trace_id, [this] {
    receiver_.emplace();
    owner_.transmitter.send_control({Kind::memory_socket, receiver_->name()});
    owner_.transmitter.send_control({Kind::memory_token, receiver_->token()});
  });
}

// Each step is taken once at most, whatever the peer repeats.
void SharedPath::take(const wire::Control& control) {
  const bool is_initiator = owner_.state.is_initiator();
  if (control.kind == Kind::memory_socket && !is_initiator && !has_been_asked_) {
    has_been_asked_ = true;
    socket_name_ = control.value;
  } else if (control.kind == Kind::memory_token && socket_name_) {
    send_memory(control.value);
  } else if (control.kind == Kind::memory_sent && receiver_) {
    map_memory(control.value != 0);
  } else if (control.kind == Kind::memory_mapped && memory_ && !channel_) {
    if (control.value != 0) return start();
    memory_.reset();
  }
}

void SharedPath::send_memory(std::uint64_t token) {
  const std::uint64_t name = *std::exchange(socket_name_, std::nullopt);
  if (owner_.allows_memory)
    shm::attempt(owner_.state.context.trace_id, [&] { memory_ = shm::make_and_send(name, token); });
  owner_.transmitter.send_control({Kind::memory_sent, memory_ ? 1U : 0U});
}

void SharedPath::map_memory(bool was_sent) {
  if (was_sent) {
    shm::attempt(owner_.state.context.trace_id, [this] { memory_ = receiver_->receive(); });
    owner_.transmitter.send_control({Kind::memory_mapped, memory_ ? 1U : 0U});
  }
  receiver_.reset();
  if (memory_) start();
}

void SharedPath::start() {
  StreamState& state = owner_.state;
  channel_.emplace(*memory_, state.is_initiator() ? 0 : 1, *owner_.queue_pair, owner_.channel,
                   state.counts);
  state.carries_requests = false;
  owner_.transmitter.injected_faults().note_bypass();
  trace::channel(state.context.trace_id, "shared_memory");
}

[[gnu::flatten]] void SharedPath::transmit() {
  if (!may_exchange() || owner_.state.peer_has_stopped || !shm::is_mapped(memory_)) return;
  if (std::exchange(awaits_answer_, false))
    answers_.posted(answers_.expects_answer() ? received_at_ : now());
  channel_->send_requests();
  if (is_deferred_) {
    is_deferred_ = false;
    owner_.waker.cancel_deferral();
    channel_->acknowledge();
  }
  ring_if_due();
  if (!is_polled_ && !progress::is_engine_thread()) start_polling();
}

void SharedPath::catch_up() {
  if (may_exchange()) exchange();
}

void SharedPath::exchange() {
  StreamState& state = owner_.state;
  core::Requester& requester = state.requester;
  const std::uint64_t oldest = requester.oldest();
  channel_->take_answers();
  const bool has_news = !state.peer_has_stopped && channel_->take_requests();
  carries_requests_ |= !state.sent.is_inside_request() && requester.oldest() >= requester.sent();
  if (channel_->has_requests() && carries_requests_ && !state.peer_has_stopped)
    channel_->send_requests();
  acknowledge_or_defer(has_news);
  ring_if_due();

  if (const auto& refusal = channel_->refusal())
    state.refuse(refusal->verdict, opcode_of(refusal->operation), {});
  if (channel_->is_malformed()) state.fail(wire::kMalformedMessage);
  if (channel_->last_was_write()) state.hand_over_if_due(owner_.waker, has_news, oldest);
}

// An acknowledgement that rides on the program's answer saves a cache line each way. After a Write
// it also keeps a peer that waits for both inside its poll, where it takes the answer itself. But a
// peer that polls for a Send's completion can take that while the answer is being made.
void SharedPath::acknowledge_or_defer(bool has_news) {
  if (is_deferred_ && !has_news) {
    if (owner_.waker.is_deferred()) return;
    if (progress::is_engine_thread()) {
      answers_.waited_in_vain(now());
      answers_.posted(now());
    }
  }
  if (has_news) {
    if (!answers_.expects_answer()) received_at_ = now();
    answers_.received(received_at_);
    awaits_answer_ = true;
  }
  if (std::exchange(is_deferred_, false)) {
    owner_.waker.cancel_deferral();
  } else if (has_news && answers_.expects_answer() && channel_->owes_acknowledgement() &&
             (channel_->last_was_write() || !channel_->is_awaited()) &&
             !channel_->waits_for_receive() && !channel_->refusal()) {
    is_deferred_ = owner_.waker.defer();
  }
  if (!is_deferred_) channel_->acknowledge();
}

// While it is polled, the fence waits for a poll that finds nothing to do.
void SharedPath::ring_if_due(bool is_idle) {
  if (channel_->must_ring(is_idle || !is_polled_))
    owner_.transmitter.send_control({Kind::doorbell});
}

[[gnu::noinline]] void SharedPath::start_polling() {
  is_polled_ = owner_.waker.start_polling(shared_from_this());
  if (is_polled_) channel_->wake_up();
}

SharedPath::Report SharedPath::run() {
  if (!may_exchange()) return {};
  const bool has_work = channel_->has_work();
  exchange();
  if (!is_open() || owner_.state.peer_has_stopped || owner_.state.context.failure) return {};
  if (!is_polled_ && has_work) start_polling();
  if (!is_polled_) channel_->fall_asleep();
  return {!is_polled_ && channel_->has_work(), page_release_.run(*channel_, now())};
}

std::size_t SharedPath::waiting() const {
  return is_open() && channel_->waits_for_receive() && !owner_.state.peer_has_stopped
             ? std::size_t{channel_->requests_taken()} + 1
             : 0;
}

void SharedPath::end() {
  if (channel_ && shm::is_mapped(memory_)) channel_->acknowledge();
  has_ended_ = true;
}

[[gnu::flatten]] bool SharedPath::poll() {
  if (!channel_->has_work()) {
    if (channel_->owes_fence() && ++idle_polls_ % kIdlePollsBeforeFence == 0) {
      owner_.queue_pair->serve([this] {
        if (is_open()) ring_if_due(true);
      });
    }
    return false;
  }
  idle_polls_ = 0;
  bool has_worked = false;
  owner_.queue_pair->serve([&] {
    has_worked = may_exchange() && !owner_.state.peer_has_stopped;
    if (!has_worked) return;
    exchange();
    StreamState& state = owner_.state;
    const bool waits = waiting() != 0;
    if (std::exchange(state.waits_for_receive, waits) != waits || state.error) owner_.on_change();
  });
  return has_worked;
}

void SharedPath::stop_polling() {
  owner_.queue_pair->serve([this] {
    is_polled_ = false;
    if (!is_open()) return;
    ring_if_due();
    channel_->fall_asleep();
    if (channel_->has_work() || (!page_release_.is_timed() && channel_->usage() != 0))
      owner_.waker.wake();
  });
}

}  // namespace iwarp::channels
