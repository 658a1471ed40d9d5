#include "transport/channels/shm/channel.hpp"

#include "transport/channels/message_count.hpp"
#include "transport/channels/shm/memory.hpp"

namespace iwarp::channels::shm {
namespace {

using core::Verdict;

constexpr auto kRelaxed = std::memory_order_relaxed;
// So that a sender with a full ring goes on while the rest is being taken.
constexpr std::uint32_t kSlotsPerAcknowledgement = 32;

struct Operands {
  std::uint64_t operand;
  std::uint64_t compare;
};

}  // namespace

Channel::Channel(Layout& layout, std::size_t end, core::QueuePair& queue_pair, core::Channel& owner,
                 trace::MessageCounts& counts)
    : context_{queue_pair.context()},
      requester_{queue_pair.requester()},
      responder_{queue_pair.responder()},
      owner_{owner},
      counts_{counts},
      own_{layout.counters.at(end)},
      peers_{layout.counters.at(1 - end)},
      requests_in_{layout.requests.at(1 - end)},
      responses_in_{layout.responses.at(1 - end)},
      requests_out_{layout.requests.at(end)},
      responses_out_{layout.responses.at(end)} {}

[[gnu::flatten, gnu::noinline]] void Channel::send_requests() {
  while (has_requests() && may_go_on()) {
    const std::uint64_t position = requester_.sent();
    core::PostedSend& posted = requester_.at(position);
    if (!core::is_local(posted.request.operation) && !send_part(position, posted)) return;
    if (request_out_offset_ != 0) continue;
    posted.sequence = requests_out_.written();
    count_message(counts_, posted.request.operation);
    requester_.report_sent(position + 1);
  }
}

bool Channel::send_part(std::uint64_t position, core::PostedSend& posted) {
  const SendRequest& request = posted.request;
  const bool is_atomic = core::is_atomic(request.operation);
  const bool awaits_response = core::awaits_response(request.operation);
  const std::uint32_t size = is_atomic ? std::uint32_t{sizeof(Operands)}
                             : awaits_response
                                 ? 0
                                 : std::min(posted.length - request_out_offset_, kPartSize);
  const std::optional<MutableBytes> room = requests_out_.reserve(size);
  if (!room) return false;
  // Unpinning may wait for the slot's cache lines, so it comes after the header too is stored.
  core::Resolved source;
  if (awaits_response) {
    const Operands operands{request.operand, request.compare};
    if (is_atomic) std::memcpy(room->data(), &operands, sizeof operands);
    responses_due_.store(responses_due_.load(kRelaxed) + 1, kRelaxed);
  } else {
    if (!requester_.copy_payload(position, request_out_offset_, *room, source)) return false;
    request_out_offset_ =
        request_out_offset_ + size == posted.length ? 0 : request_out_offset_ + size;
  }
  // Behind another request it could be stuck, if that waits for a receive.
  if (requests_out_.is_empty()) acknowledged_ = requests_in_.taken();
  publish(requests_out_, {.requests_taken = requests_in_.taken(),
                          .address = request.remote.address,
                          .stag = request.remote.stag,
                          .immediate = request.immediate,
                          .length = posted.length,
                          .size = size,
                          .operation = request.operation,
                          .solicited = static_cast<std::uint8_t>(request.solicited),
                          .signaled = static_cast<std::uint8_t>(request.signaled)});
  context_.next_slot = &requests_out_.slot();
  return true;
}

void Channel::publish(RingWriter& ring, const Header& header) {
  bytes_written_ += sizeof(Slot) + (header.size > kSlotPayload ? kPage : 0);
  ring.publish(header);
  has_news_for_peer_.store(true, kRelaxed);
}

[[gnu::flatten]] void Channel::take_answers() {
  const std::uint32_t responses_taken = load(peers_.responses_taken);
  seen_responses_taken_.store(responses_taken, kRelaxed);
  responses_out_.note_taken(responses_taken);

  const std::uint32_t requests_taken = load(peers_.requests_taken);
  // While acknowledgements ride on requests it stays behind, and would in the end look new again.
  if (requests_taken != seen_requests_taken_.load(kRelaxed)) {
    seen_requests_taken_.store(requests_taken, kRelaxed);
    note_acknowledgement(requests_taken);
  }
  if (responses_due_.load(kRelaxed) != 0) take_responses();
}

void Channel::note_acknowledgement(std::uint32_t count) {
  if (!requests_out_.note_taken(count)) return;
  delivered_ = std::max(delivered_, requester_.oldest());
  while (delivered_ < requester_.sent() &&
         static_cast<std::int32_t>(count - requester_.at(delivered_).sequence) >= 0) {
    ++delivered_;
  }
  requester_.report_delivered(delivered_);
}

[[gnu::noinline]] void Channel::take_responses() {
  for (std::uint32_t parts = 0; parts < kSlots && may_go_on() && responses_in_.has_next();
       ++parts) {
    const Header header = responses_in_.header();
    const std::optional<Bytes> payload = responses_in_.payload(header);
    const core::PostedSend* awaited = requester_.awaited();
    if (!payload || awaited == nullptr ||
        std::uint64_t{response_in_offset_} + header.size > awaited->length) {
      is_malformed_ = true;
      return;
    }
    if (!requester_.place_response(response_in_offset_, *payload)) return;
    responses_in_.pop();
    store(own_.responses_taken, responses_in_.taken());
    has_news_for_peer_.store(true, kRelaxed);
    response_in_offset_ += header.size;
    if (response_in_offset_ != awaited->length) continue;
    response_in_offset_ = 0;
    if (awaited->request.operation == Operation::read) ++counts_.read_response;
    responses_due_.store(responses_due_.load(kRelaxed) - 1, kRelaxed);
    requester_.report_response_complete();
    if (responses_due_.load(kRelaxed) == 0) return;
  }
}

[[gnu::flatten]] bool Channel::take_requests() {
  const std::uint32_t before = requests_in_.taken();
  bool is_held_up = waits_for_receive_ = false;
  while (requests_in_.taken() - before < kSlots && may_go_on() && requests_in_.has_next()) {
    const Header header = requests_in_.header();
    note_acknowledgement(header.requests_taken);
    const std::optional<Bytes> payload = requests_in_.payload(header);
    is_malformed_ = !payload || header.operation > Operation::compare_swap;
    if (!may_go_on()) break;
    const std::optional<Verdict> verdict = carry_out(header, *payload);
    waits_for_receive_ = verdict && verdict->kind == Verdict::not_ready;
    is_held_up = !verdict || waits_for_receive_;
    if (is_held_up) break;
    if (verdict->kind != Verdict::accepted) {
      if (verdict->kind != Verdict::unanswered) refusal_ = {*verdict, header.operation};
      break;
    }
    requests_in_.pop();
    last_was_write_ = header.operation == Operation::write;
    last_was_signaled_ = header.signaled != 0;
    if (header.size >= kPage || requests_in_.taken() - acknowledged_ >= kSlotsPerAcknowledgement)
      acknowledge();
  }
  is_held_up_.store(is_held_up, kRelaxed);
  return requests_in_.taken() != before;
}

std::optional<Verdict> Channel::carry_out(const Header& header, Bytes payload) {
  if (request_in_offset_ == 0) {
    if (header.operation == Operation::read) return answer_read(header);
    if (core::is_atomic(header.operation)) return answer_atomic(header, payload);
    if (header.size == header.length) return carry_out_part(header, payload);
    request_in_ = header;
  }
  return carry_out_part(request_in_, payload);
}

std::optional<Verdict> Channel::carry_out_part(const Header& first, Bytes payload) {
  const core::RequestPart part{
      first.operation, first.solicited != 0, first.immediate, {first.address, first.stag},
      first.length,    request_in_offset_,   payload};
  if (payload.size() > part.length - part.offset || (payload.empty() && part.length != 0)) {
    is_malformed_ = true;
    return std::nullopt;
  }
  const Verdict verdict = responder_.carry_out(part, owner_);
  if (verdict.kind != Verdict::accepted) return verdict;
  request_in_offset_ =
      part.is_last() ? 0 : request_in_offset_ + static_cast<std::uint32_t>(payload.size());
  if (part.is_last()) count_message(counts_, part.operation);
  return verdict;
}

// All that is left is checked for each part, so a bad Read returns nothing.
[[gnu::noinline]] std::optional<Verdict> Channel::answer_read(const Header& header) {
  if (response_out_offset_ > header.length) {
    is_malformed_ = true;
    return std::nullopt;
  }
  do {
    const std::uint32_t left = header.length - response_out_offset_;
    const std::uint32_t size = std::min(left, kPartSize);
    const std::optional<MutableBytes> room = responses_out_.reserve(size);
    if (!room) return std::nullopt;
    core::Resolved source;
    const RemoteAddress from{header.address + response_out_offset_, header.stag};
    const Verdict verdict = responder_.open_read(from, left, size, source);
    if (verdict.kind != Verdict::accepted) return verdict;
    std::ranges::copy(source.memory, room->data());
    publish(responses_out_, {.size = size});
    response_out_offset_ = size == left ? 0 : response_out_offset_ + size;
  } while (response_out_offset_ != 0);
  ++counts_.read_request;
  ++counts_.read_response;
  responder_.count_read(header.length);
  return Verdict{};
}

[[gnu::noinline]] std::optional<Verdict> Channel::answer_atomic(const Header& header,
                                                                Bytes payload) {
  Operands operands{};
  is_malformed_ = payload.size() != sizeof operands;
  std::uint64_t original = 0;
  const std::optional<MutableBytes> room = responses_out_.reserve(sizeof original);
  if (is_malformed_ || !room) return std::nullopt;
  std::memcpy(&operands, payload.data(), sizeof operands);
  const Verdict verdict =
      responder_.perform(core::atomic_of({.operation = header.operation,
                                          .remote = {header.address, header.stag},
                                          .operand = operands.operand,
                                          .compare = operands.compare}),
                         original);
  if (verdict.kind != Verdict::accepted) return verdict;
  std::memcpy(room->data(), &original, sizeof original);
  publish(responses_out_, {.size = sizeof original});
  return verdict;
}

void Channel::acknowledge() {
  if (!owes_acknowledgement()) return;
  acknowledged_ = requests_in_.taken();
  store(own_.requests_taken, acknowledged_);
  has_news_for_peer_.store(true, kRelaxed);
}

bool Channel::has_work() const {
  return (!is_held_up_.load(kRelaxed) && requests_in_.has_next()) ||
         load(peers_.requests_taken) != seen_requests_taken_.load(kRelaxed) ||
         load(peers_.responses_taken) != seen_responses_taken_.load(kRelaxed) ||
         (responses_due_.load(kRelaxed) != 0 && responses_in_.has_next());
}

// Each end stores and then loads what the other stores, so one of them sees the other.
void Channel::fall_asleep() {
  store(own_.is_awake, 0, kRelaxed);
  full_fence();
}

bool Channel::must_ring(bool with_fence) {
  if (!owes_fence()) return false;
  if (with_fence) full_fence();
  const bool is_asleep = load(peers_.is_awake, kRelaxed) == 0;
  if (with_fence || is_asleep) has_news_for_peer_.store(false, kRelaxed);
  if (!is_asleep) return false;
  store(peers_.is_awake, 1, kRelaxed);
  return true;
}

std::uint64_t Channel::usage() const { return bytes_written_ > kPage ? bytes_written_ : 0; }

bool Channel::release_pages() {
  if (!requests_out_.is_empty() || !responses_out_.is_empty()) return false;
  shm::release_pages(requests_out_.memory());
  shm::release_pages(responses_out_.memory());
  bytes_written_ = 0;
  return true;
}

}  // namespace iwarp::channels::shm
