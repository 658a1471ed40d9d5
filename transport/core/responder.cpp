#include "transport/core/responder.hpp"

#include <atomic>

#include "trace/rdma_events.hpp"
#include "transport/core/counters.hpp"
#include "transport/core/queues/verbs_values.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::core {
namespace {

// A reliable request that has waited this long for a receive is traced as a stall.
constexpr std::chrono::seconds kStall{1};

// RFC 7306 section 5.1. Verbs' two atomics are special cases.
std::uint64_t result_of(const wire::AtomicRequest& request, std::uint64_t value) {
  const std::uint64_t mask = request.data_mask;
  if (request.operation == wire::AtomicRequest::Operation::fetch_add) {
    // A mask bit is the top of a field, and no carry leaves it.
    return ((value & ~mask) + (request.data & ~mask)) ^ ((value ^ request.data) & mask);
  }
  const bool matches = ((value ^ request.compare) & request.compare_mask) == 0;
  return matches ? (value & ~mask) | (request.data & mask) : value;
}

}  // namespace

wire::AtomicRequest atomic_of(const SendRequest& request) {
  wire::AtomicRequest atomic{
      .stag = request.remote.stag, .offset = request.remote.address, .data = request.operand};
  if (request.operation == Operation::compare_swap) {
    atomic.operation = wire::AtomicRequest::Operation::compare_swap;
    atomic.data_mask = ~std::uint64_t{0};
    atomic.compare = request.compare;
  }
  return atomic;
}

Status Verdict::status() const {
  switch (kind) {
    case denied:
    case not_invalidated: return Status::remote_access_error;
    case local_failure: return Status::remote_operation_error;
    default: return Status::remote_invalid_request;
  }
}

void Responder::post(const ReceiveRequest& request) {
  if (is_shared_) throw_error(EINVAL, "the queue pair takes its receives from a shared queue");
  const std::uint32_t capacity = receives_->post(request);
  if (!trace::records_messages()) return;
  trace::post(context_.trace_id,
              {context_.number, request.id, name_of(Operation::receive), capacity});
}

void Responder::post_all(std::span<const ReceiveRequest> requests) {
  // Only its queue pair posts to a queue of its own, so the room stays.
  if (!is_shared_) receives_->check(requests);
  for (const ReceiveRequest& request : requests) post(request);
}

[[gnu::noinline]] void Responder::flush() {
  stop_waiting();
  while (is_receiving_ || (!is_shared_ && take_next())) {
    complete(Operation::receive, Status::flushed, 0, {});
  }
}

void Responder::clear() {
  stop_waiting();
  while (!is_shared_ && take_next()) {
  }
  is_receiving_ = false;
  placed_ = 0;
  has_seen_request_ = has_waited_in_vain_ = is_dropping_ = false;
  completions_.discard();
}

ReceiveActivity Responder::activity() const {
  return {receives_->size() + (is_receiving_ ? 1 : 0), completions_.unpolled(), waits_since_};
}

void Responder::stop_waiting() {
  waits_since_.reset();
  is_stalled_ = false;
  receives_->withdraw(waiter_);
  deadline_.reset();
}

void Responder::expire(progress::Time now) {
  if (!deadline_ || now < *deadline_) return;
  if (context_.is_reliable()) {
    deadline_.reset();
    is_stalled_ = true;
    return trace::stall(context_.trace_id, context_.number, trace::Awaited::receive, true);
  }
  stop_waiting();
  has_waited_in_vain_ = true;
  waiter_.wake();
}

bool Responder::take_next(Channel* waiting) {
  is_receiving_ = receives_->take(receive_, waiter_, waiting);
  if (!is_receiving_) return false;
  if (waits_since_ && std::exchange(is_stalled_, false))
    trace::stall(context_.trace_id, context_.number, trace::Awaited::receive, false);
  waits_since_.reset();
  deadline_.reset();
  has_waited_in_vain_ = false;
  return true;
}

void Responder::see_request() {
  if (!std::exchange(has_seen_request_, true) && context_.state() == IBV_QPS_RTR)
    context_.raise(IBV_EVENT_COMM_EST);
}

[[gnu::flatten]] Verdict Responder::take_receive(Channel& channel) {
  if (is_receiving_ || is_dropping_) return {};
  see_request();
  return take_next(&channel) ? Verdict{} : wait_for_receive();
}

[[gnu::noinline]] Verdict Responder::wait_for_receive() {
  if (!context_.is_reliable()) {
    is_dropping_ = !waits_for_unreliable_receive(true);
    return {is_dropping_ ? Verdict::accepted : Verdict::not_ready};
  }
  if (context_.profile().refused.has(Habit::no_receive_posted))
    return refuse({Verdict::no_receive});
  context_.allows(Habit::no_receive_posted);
  if (!waits_since_) {
    waits_since_ = context_.device().scheduler().now();
    ++context_.counters.receive_waits;
    deadline_ = *waits_since_ + kStall;
  }
  return {Verdict::not_ready};
}

bool Responder::waits_for_unreliable_receive(bool may_wait) {
  context_.allows(Habit::unreliable_without_receive);
  const progress::Duration patience = context_.profile().wait_for_unreliable_receive;
  if (!may_wait) return false;
  if (has_waited_in_vain_ || patience == progress::Duration{}) {
    stop_waiting();
    return false;
  }
  if (!deadline_) deadline_ = context_.device().scheduler().now() + patience;
  return true;
}

// What is wrong with a datagram is no fault of the queue pair's, so it costs no receive.
bool Responder::take_datagram(const wire::Datagram& datagram, Channel* channel) {
  const wire::DatagramHeader& header = datagram.header;
  const auto drop = [this](Habit why) {
    context_.allows(why);
    return true;
  };
  if (context_.state() < IBV_QPS_RTR || context_.state() == IBV_QPS_ERR || context_.failure)
    return drop(Habit::datagram_undeliverable);
  if (header.qkey != context_.attributes.qkey) return drop(Habit::datagram_wrong_qkey);
  if (!is_receiving_ && !take_next(channel))
    return !waits_for_unreliable_receive(channel != nullptr);

  const wire::GlobalRoute::Grh grh = header.route.to_grh(datagram.payload.size());
  if (grh.size() + datagram.payload.size() > receive_.capacity)
    return drop(Habit::datagram_too_long);
  if (place_send(grh).kind != Verdict::accepted ||
      place_send(datagram.payload).kind != Verdict::accepted) {
    context_.fail(Stop::refusal);
    return true;
  }
  complete(Operation::receive, Status::success, placed_, {header.solicited, header.immediate},
           &header);
  return true;
}

// Only a message of several packets shows that the two ends cut them differently.
bool Responder::exceeds_mtu(std::size_t size) {
  return context_.agreed_mtu != 0 && size > context_.agreed_mtu &&
         !context_.allows(Habit::mtu_mismatch);
}

[[gnu::flatten]] Verdict Responder::place_send(Bytes bytes) {
  if (exceeds_mtu(placed_ + bytes.size())) [[unlikely]] {
    if (context_.is_reliable()) return refuse({Verdict::wrong_mtu});
    is_dropping_ = true;
  }
  if (is_dropping_) return {};
  if (bytes.size() > receive_.capacity - placed_)
    return fail_receive(Status::local_length_error, {Verdict::too_long});
  if (!scatter(context_.device().stags(), {&receives_->domain(), context_.number},
               {receive_.slices.get(), receive_.slice_count}, placed_, bytes)) {
    return fail_receive(Status::local_protection_error, {Verdict::local_failure});
  }
  placed_ += static_cast<std::uint32_t>(bytes.size());
  return {};
}

[[gnu::flatten]] Verdict Responder::finish_send(const Trailer& trailer) {
  if (std::exchange(is_dropping_, false)) [[unlikely]] {
    placed_ = 0;
    return {};
  }
  if (trailer.invalidate) {
    if (const Verdict verdict = invalidate(*trailer.invalidate); verdict.kind != Verdict::accepted)
      return verdict;
  }
  return complete(Operation::receive, Status::success, placed_, trailer);
}

[[gnu::noinline]] Verdict Responder::invalidate(Stag stag) {
  const Denial denial = context_.device().stags().invalidate(context_.accessor(), stag);
  if (denial == Denial::none) return {};
  const bool answers = !context_.profile().hides_failed_invalidation;
  if (!answers) context_.fail(Stop::local_error);
  return fail_receive(Status::window_bind_error,
                      {answers ? Verdict::not_invalidated : Verdict::unanswered, denial});
}

[[gnu::flatten]] Verdict Responder::place_write(const RemoteAddress& target, Bytes bytes,
                                                bool has_immediate) {
  Resolved sink;
  const Verdict verdict = resolve(target, bytes.size(), Use::remote_write, sink);
  if (verdict.kind == Verdict::accepted) {
    place(sink.memory, bytes);
    context_.counters.bytes_written_by_peer += bytes.size();
    return verdict;
  }
  if (!context_.is_reliable()) {
    if (verdict.kind == Verdict::denied) context_.allows(Habit::unreliable_write_denied);
    is_dropping_ |= has_immediate;
    return {};
  }
  return has_immediate && (is_receiving_ || take_next())
             ? fail_receive(Status::local_access_error, verdict)
             : refuse(verdict);
}

Verdict Responder::finish_write_with_immediate(std::uint32_t length, const Trailer& trailer) {
  if (std::exchange(is_dropping_, false)) return {};
  return complete(Operation::receive_after_write, Status::success, length,
                  {trailer.solicited, trailer.immediate});
}

[[gnu::flatten]] Verdict Responder::carry_out(const RequestPart& part, Channel& channel) {
  if (part.operation == Operation::write)
    return place_write({part.remote.address + part.offset, part.remote.stag}, part.bytes, false);
  Verdict verdict = take_receive(channel);
  if (verdict.kind != Verdict::accepted) return verdict;
  if (part.operation == Operation::write_with_immediate) return place_write_with_immediate(part);
  verdict = place_send(part.bytes);
  if (verdict.kind != Verdict::accepted || !part.is_last()) return verdict;
  Trailer trailer{part.solicited};
  if (part.operation == Operation::send_with_invalidate) trailer.invalidate = part.remote.stag;
  if (part.operation == Operation::send_with_immediate) trailer.immediate = part.immediate;
  return finish_send(trailer);
}

[[gnu::noinline]] Verdict Responder::place_write_with_immediate(const RequestPart& part) {
  const Verdict verdict =
      place_write({part.remote.address + part.offset, part.remote.stag}, part.bytes, true);
  if (verdict.kind != Verdict::accepted || !part.is_last()) return verdict;
  return finish_write_with_immediate(part.length, {part.solicited, part.immediate});
}

[[gnu::flatten]] Verdict Responder::open_read(const RemoteAddress& source, std::uint32_t size,
                                              std::uint32_t part, Resolved& bytes) {
  const Verdict verdict = resolve(source, size, Use::remote_read, bytes, part);
  return verdict.kind == Verdict::accepted ? verdict : refuse(verdict);
}

Verdict Responder::perform(const wire::AtomicRequest& request, std::uint64_t& original) {
  if (request.offset % sizeof original != 0) return refuse({Verdict::misaligned});
  Resolved target;
  const Verdict verdict =
      resolve({request.offset, request.stag}, sizeof original, Use::remote_atomic, target);
  if (verdict.kind != Verdict::accepted) return refuse(verdict);
  if (reinterpret_cast<std::uintptr_t>(target.memory.data()) % sizeof original != 0)
    return refuse({Verdict::misaligned});

  const std::atomic_ref word{*reinterpret_cast<std::uint64_t*>(target.memory.data())};
  original = word.load();
  while (!word.compare_exchange_weak(original, result_of(request, original))) {
  }
  ++context_.counters.atomics_by_peer;
  return {};
}

Verdict Responder::resolve(const RemoteAddress& place, std::size_t size, Use use, Resolved& bytes,
                           std::size_t part) {
  see_request();
  // An empty message's key is not checked, on InfiniBand or iWARP (RFC 5040 section 5.2.1).
  if (size == 0) return {};
  if (exceeds_mtu(size)) return {Verdict::wrong_mtu};
  if (!context_.is_reliable() && use != Use::remote_write)
    return {Verdict::denied, Denial::no_right};
  context_.device().stags().admit(context_.accessor(), place.stag, place.address, size, use, bytes);
  if (bytes.pin) {
    bytes.memory = bytes.memory.first(std::min(size, part));
    StagTable::locate(bytes, use);
  }
  return {bytes.pin ? Verdict::accepted : Verdict::denied, bytes.denial};
}

// An error that no completion reports is an asynchronous event.
[[gnu::noinline]] Verdict Responder::refuse(Verdict verdict) {
  const bool is_invalid = verdict.kind == Verdict::misaligned || verdict.kind == Verdict::wrong_mtu;
  context_.raise(verdict.kind == Verdict::no_receive ? IBV_EVENT_QP_FATAL
                 : is_invalid                        ? IBV_EVENT_QP_REQ_ERR
                                                     : IBV_EVENT_QP_ACCESS_ERR);
  return verdict;
}

[[gnu::noinline]] Verdict Responder::fail_receive(Status status, Verdict verdict) {
  context_.failed_with = status;
  complete(Operation::receive, status, 0, {});
  return verdict;
}

// A message whose completion is lost has not been delivered.
Verdict Responder::complete(Operation operation, Status status, std::uint32_t length,
                            const Trailer& trailer, const wire::DatagramHeader* datagram) {
  if (status == Status::success) {
    status = context_.device().chosen_status(context_, true);
    if (status != Status::success) {
      if (context_.type == IBV_QPT_UD) context_.fail(Stop::refusal);
      context_.failed_with = status;
    }
  }
  count_request(context_.counters, operation, status, length);
  const std::uint64_t id = receive_.id;
  is_receiving_ = false;
  placed_ = 0;
  const bool had_room = context_.complete(completions_, id, operation, status, length, 0,
                                          [&](WorkCompletion& completion) {
                                            completion.solicited = trailer.solicited;
                                            if (trailer.invalidate)
                                              completion.invalidated = *trailer.invalidate;
                                            if (trailer.immediate)
                                              completion.immediate.emplace(*trailer.immediate);
                                            if (datagram == nullptr) return;
                                            completion.source = datagram->source;
                                            completion.packet_type = datagram->route.packet_type();
                                          });
  return {had_room && status == Status::success ? Verdict::accepted : Verdict::local_failure};
}

}  // namespace iwarp::core
