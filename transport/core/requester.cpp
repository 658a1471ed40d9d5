#include "transport/core/requester.hpp"

#include "trace/rdma_events.hpp"
#include "transport/core/counters.hpp"
#include "transport/core/queues/verbs_values.hpp"
#include "transport/core/retry_times.hpp"
#include "transport/system/descriptor.hpp"
#include "transport/system/tsan.hpp"

namespace iwarp::core {
namespace {

// How far past its depth a queue of unsignalled requests can get ahead of the acknowledgements.
constexpr std::size_t kMostInFlight = std::size_t{2} * kMaxQueueDepth;

}  // namespace

// A request keeps its place until its completion is polled, as on an adapter. That is how a program
// can know that its completion queue will not overflow. An adapter also keeps the places of the
// unsignalled requests before it, which here give theirs up once they are released.
std::size_t Requester::occupied() const {
  const std::size_t in_queue = queue_.tail() - oldest();
  if (context_.profile().refused.has(Habit::send_queue_never_signaled)) return unretired();
  return in_queue - std::min(silent_in_flight_, kMostInFlight) + completions_.unpolled();
}

std::size_t Requester::room() const {
  return queue_.depth() - std::min(occupied(), queue_.depth());
}

std::uint32_t Requester::post(const SendRequest& request, LocalAction* action) {
  const std::uint32_t length = queue_.check(request);
  if (unretired() >= queue_.depth()) [[unlikely]] {
    if (last_signaled_ <= completions_.retired()) context_.allows(Habit::send_queue_never_signaled);
    if (room() == 0) throw_error(ENOMEM, "the send queue is full");
  }
  if (action != nullptr) actions_.push_back(std::move(*action));
  queue_.push(request, length);
  if (const Status chosen = context_.device().chosen_status(context_, false);
      chosen != Status::success)
    at(queue_.tail() - 1).status = chosen;
  if (request.signaled) last_signaled_ = queue_.tail();
  if (trace::records_messages())
    trace::post(context_.trace_id,
                {context_.number, request.id, name_of(request.operation), length});
  return length;
}

void Requester::address_last(const Destination& destination) {
  if (!destinations_) destinations_ = std::make_unique<boost::circular_buffer<Destination>>();
  if (destinations_->full()) destinations_->set_capacity(2 * destinations_->size() + 1);
  destinations_->push_back(destination);
}

void Requester::expect_psn(std::uint32_t psn) {
  expected_psn_ = psn;
  check_psn();
}

// Nothing has been sent yet. An adapter's retries would each be answered at once, with a NAK.
[[gnu::noinline]] void Requester::check_psn() {
  constexpr std::uint32_t kPsnMask = 0xFFFFFF;
  if (is_drained()) return;
  const std::uint32_t difference = *std::exchange(expected_psn_, {}) ^ context_.attributes.sq_psn;
  if ((difference & kPsnMask) == 0 || context_.allows(Habit::psn_mismatch)) return;
  released_ = oldest();
  fail(oldest(), Status::peer_gone, Stop::local_error);
}

void Requester::advance() {
  if (has_oldest_ended()) retire();
  start_posted();
}

void Requester::start_posted() {
  if (released_ != queue_.tail()) {
    if (release()) retire();
    if (expected_psn_) [[unlikely]] {
      check_psn();
    }
  }
  if (retry_cause_ && !deadline_ && !is_drained()) [[unlikely]] {
    deadline_ = context_.device().scheduler().now() + retry_cause_->patience;
  }
}

// True if one of them may have ended with that, being local or faulty.
bool Requester::release() {
  if (context_.state() == IBV_QPS_SQD || context_.failure) return true;
  bool has_done_one = false;
  for (; released_ != queue_.tail(); ++released_) {
    PostedSend& posted = at(released_);
    if (!begin(posted)) return true;
    has_done_one |= is_local(posted.request.operation);
  }
  return has_done_one;
}

bool Requester::begin(PostedSend& posted) {
  const Operation operation = posted.request.operation;
  if (posted.status != Status::success || (posted.request.fenced && responses_due_ != 0))
    return false;
  if (!context_.is_reliable() || posted.is_atomic_write) [[unlikely]] {
    posted.status = check_for_type(posted);
    if (posted.status != Status::success) return false;
  }
  if (is_local(operation)) {
    if (!run_local_action()) posted.status = Status::window_bind_error;
  } else if (is_atomic(operation) && posted.length != sizeof(std::uint64_t)) {
    posted.status = Status::local_length_error;
  } else if (operation == Operation::read && !sink_is_acceptable(posted)) {
    posted.status = Status::local_protection_error;
  } else if (awaits_response(operation)) {
    ++responses_due_;
  } else if (!posted.request.signaled) {
    posted.has_given_up_place = true;
    ++silent_in_flight_;
  }
  return posted.status == Status::success;
}

[[gnu::noinline]] bool Requester::run_local_action() {
  const bool has_worked = actions_.front()(context_.accessor());
  actions_.pop_front();
  return has_worked;
}

Status Requester::check_for_type(const PostedSend& posted) const {
  const Operation operation = posted.request.operation;
  if (context_.type == IBV_QPT_UD) {
    if (operation != Operation::send && operation != Operation::send_with_immediate)
      return Status::local_operation_error;
    return posted.length > wire::kMaxDatagram ? Status::local_length_error : Status::success;
  }
  if (context_.type == IBV_QPT_UC) {
    return awaits_response(operation) || posted.is_atomic_write ? Status::local_operation_error
                                                                : Status::success;
  }
  if (posted.length != sizeof(std::uint64_t)) return Status::local_length_error;
  return posted.request.remote.address % sizeof(std::uint64_t) == 0
             ? Status::success
             : Status::remote_invalid_request;
}

// A sink that cannot be written at all shows when the response comes, as on an adapter.
[[gnu::noinline]] bool Requester::sink_is_acceptable(const PostedSend& read) {
  ResolvedList parts;
  resolve_slices(context_.device().stags(), context_.accessor(), read.request.local, 0, read.length,
                 Use::local_write, parts);
  const auto remote_writable = [](const Resolved& part) {
    return part.pin->grant.access.remote_write;
  };
  return std::ranges::all_of(parts, remote_writable) ||
         context_.allows(Habit::read_sink_not_remote_writable);
}

bool Requester::has_oldest_ended() {
  if (is_empty()) return false;
  const PostedSend& posted = queue_.front();
  const Operation operation = posted.request.operation;
  const std::uint64_t done = is_local(operation)          ? released_
                             : awaits_response(operation) ? responded_
                                                          : delivered_;
  return oldest() < done || posted.status != Status::success;
}

// In order: a faulty request fails the queue pair only when those before it are done.
[[gnu::flatten, gnu::noinline]] void Requester::retire() {
  while (has_oldest_ended()) {
    if (const Status status = queue_.front().status; status != Status::success) {
      if (!holds_local_errors_) fail(oldest(), status, Stop::local_error);
      return;
    }
    complete_oldest();
  }
}

void Requester::complete_oldest() {
  const PostedSend& posted = queue_.front();
  if (posted.has_given_up_place) --silent_in_flight_;
  count_request(context_.counters, posted.request.operation, posted.status, posted.length);
  // The completion queue was made for a send queue that holds no more than its depth.
  const bool is_surplus = posted.status == Status::flushed &&
                          queue_.tail() - oldest() + completions_.unpolled() > queue_.depth();
  if (posted.request.signaled || (posted.status != Status::success && !is_surplus)) {
    context_.complete(completions_, posted.request.id,
                      posted.is_atomic_write ? Operation::atomic_write : posted.request.operation,
                      posted.status, posted.length, oldest() + 1, [](const WorkCompletion&) {});
  }
  queue_.pop();
  if (destinations_ && !destinations_->empty()) destinations_->pop_front();
  sent_ = std::max(sent_, oldest());
  deadline_.reset();
}

void Requester::expire(progress::Time now) {
  if (!deadline_ || now < *deadline_) return;
  if (!context_.is_reliable()) return report_dropped();
  if (retry_cause_->status == Status::receiver_not_ready)
    context_.allows(Habit::rnr_retry_exceeded);
  // An adapter would have found a faulty payload before it tried to send.
  const PostedSend& posted = queue_.front();
  ResolvedList parts;
  if (oldest() < sent_ || awaits_response(posted.request.operation) ||
      gather(oldest(), 0, posted.length, parts)) {
    fail(oldest(), retry_cause_->status, Stop::no_answer);
  }
}

// One request at most is the cause. The others are flushed, whatever was wrong with them.
void Requester::fail(std::uint64_t position, Status status, Stop why) {
  at(position).status = status;
  if (!context_.failure) {
    cause_ = position;
    context_.failed_with = status;
  }
  context_.fail(why);
}

[[gnu::noinline]] void Requester::flush() {
  while (oldest() != queue_.tail()) {
    if (oldest() != cause_) queue_.front().status = Status::flushed;
    complete_oldest();
  }
  released_ = oldest();
  actions_.clear();
}

void Requester::clear() {
  while (oldest() != queue_.tail()) queue_.pop();
  sent_ = released_ = oldest();
  silent_in_flight_ = responses_due_ = 0;
  actions_.clear();
  destinations_.reset();
  expected_psn_.reset();
  not_ready_.reset();
  set_retry_cause(std::nullopt);
  completions_.discard(oldest());
}

SendActivity Requester::activity() {
  SendActivity activity{.outstanding = queue_.tail() - oldest(),
                        .unpolled = completions_.unpolled()};
  if (is_empty()) return activity;
  activity.position = oldest();
  activity.id = queue_.front().request.id;
  activity.operation = queue_.front().request.operation;
  activity.is_released = !is_drained();
  activity.has_lost_peer = has_lost_peer();
  activity.peer_lacks_receive = not_ready_.has_value();
  if (not_ready_ && not_ready_->first == oldest()) activity.since = not_ready_->second;
  return activity;
}

[[gnu::flatten]] bool Requester::copy_payload(std::uint64_t position, std::size_t offset,
                                              MutableBytes out, Resolved& source) {
  const PostedSend& posted = at(position);
  if (posted.request.inlined) {
    source.memory = posted.inlined.subspan(offset, out.size());
  } else if (posted.request.local.size() != 1 || out.empty() ||
             !resolve_slice(context_.device().stags(), context_.accessor(),
                            posted.request.local.front(), offset, out.size(), Use::local_read,
                            source)) [[unlikely]] {
    return copy_gathered(position, offset, out);
  }
  hidden_from_tsan([&] { std::ranges::copy(source.memory, out.data()); });  // as in dma_copy()
  return true;
}

[[gnu::noinline]] bool Requester::copy_gathered(std::uint64_t position, std::size_t offset,
                                                MutableBytes out) {
  ResolvedList parts;
  if (!gather(position, offset, out.size(), parts)) return false;
  std::byte* next = out.data();
  hidden_from_tsan([&] {
    for (const Resolved& part : parts) next = std::ranges::copy(part.memory, next).out;
  });
  return true;
}

[[gnu::flatten]] bool Requester::gather(std::uint64_t position, std::size_t offset,
                                        std::size_t size, ResolvedList& parts) {
  PostedSend& posted = at(position);
  if (posted.request.inlined) {
    parts.emplace_back().memory = posted.inlined.subspan(offset, size);
    return true;
  }
  if (resolve_slices(context_.device().stags(), context_.accessor(), posted.request.local, offset,
                     size, Use::local_read, parts)) {
    return true;
  }
  posted.status = Status::local_protection_error;
  released_ = position;
  retire();
  return false;
}

[[gnu::flatten]] void Requester::report_delivered(std::uint64_t position) {
  delivered_ = std::max(delivered_, position);
  advance();
}

PostedSend* Requester::awaited() {
  // The peer works in order, so a response says that everything before its request was delivered.
  for (std::uint64_t position = oldest(); position < sent_; ++position) {
    if (!awaits_response(at(position).request.operation)) continue;
    if (position != oldest()) report_delivered(position);
    return &at(position);
  }
  return nullptr;
}

[[gnu::flatten]] bool Requester::place_response(std::size_t offset, Bytes bytes) {
  const PostedSend& posted = queue_.front();
  if (scatter(context_.device().stags(), context_.accessor(), posted.request.local, offset, bytes))
    return true;
  fail(oldest(), Status::local_protection_error, Stop::local_error);
  return false;
}

void Requester::report_response_complete() {
  responded_ = oldest() + 1;
  --responses_due_;
  advance();
}

void Requester::report_refused(std::uint64_t position, Status status) {
  if (!context_.is_reliable()) return report_peer_lost();
  fail(position, status, Stop::refusal);
}

void Requester::report_dropped() {
  report_sent(released_);
  report_delivered(released_);
}

void Requester::report_not_ready(unsigned min_rnr_timer) {
  if (!not_ready_ || not_ready_->first != oldest())
    not_ready_.emplace(oldest(), context_.device().scheduler().now());
  const auto time = time_to_receive(context_.attributes, context_.attributes_given, min_rnr_timer);
  if (!time || retry_cause_) return;
  // With no retry allowed, it does not help that the receive comes before the timer does.
  if (*time == progress::Duration{} && !is_drained() && !context_.allows(Habit::rnr_retry_exceeded))
    return fail(oldest(), Status::receiver_not_ready, Stop::no_answer);
  set_retry_cause(
      {{Status::receiver_not_ready,
        std::max<progress::Duration>(*time, context_.profile().least_wait_for_receive)}});
  rnr_retries_end_ = context_.device().scheduler().now() + *time;
  advance();
}

void Requester::report_ready() {
  not_ready_.reset();
  if (rnr_retries_end_ && context_.device().scheduler().now() >= *rnr_retries_end_ &&
      !context_.profile().refused.has(Habit::rnr_retry_exceeded)) {
    context_.allows(Habit::rnr_retry_exceeded);
  }
  if (!has_lost_peer()) set_retry_cause(std::nullopt);
}

void Requester::report_peer_lost(bool has_waited) {
  if (has_lost_peer() && !has_waited) return;
  const Profile& profile = context_.profile();
  const progress::Duration time = std::max<progress::Duration>(
      time_to_answer(context_.attributes, context_.attributes_given)
          .value_or(profile.retries_for_ever_without_timeout ? progress::kForever
                                                             : progress::Duration{}),
      profile.least_wait_after_loss);
  set_retry_cause(
      {{Status::peer_gone, has_waited || !context_.is_reliable() ? progress::Duration{} : time}});
  advance();
}

std::optional<progress::Duration> Requester::wait_for_start() const {
  const auto time = time_to_answer(context_.attributes, context_.attributes_given);
  if (!time) return std::nullopt;
  return std::max<progress::Duration>(*time, context_.profile().least_wait_for_start);
}

void Requester::set_retry_cause(std::optional<RetryCause> retry_cause) {
  retry_cause_ = retry_cause;
  rnr_retries_end_.reset();
  deadline_.reset();
}

}  // namespace iwarp::core
