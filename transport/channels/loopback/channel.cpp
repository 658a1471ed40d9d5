#include "transport/channels/loopback/channel.hpp"

#include <deque>

namespace iwarp::channels {
namespace {

// Together they bound the memory that a channel takes, whatever is posted.
constexpr std::uint32_t kPacketSize = 1U << 16;
constexpr std::size_t kPacketsInFlight = 16;

struct RequestPacket {
  SendRequest request;  // its slices mean nothing here
  std::uint64_t position;
  std::uint32_t length;  // of the whole
  std::uint32_t offset;
  std::vector<std::byte> bytes;

  bool is_last() const { return offset + bytes.size() == length; }
};

struct AnswerPacket {
  enum class Kind : std::uint8_t { delivered, response, refused, not_ready, ready, stopped };

  Kind kind;
  std::uint64_t value = 0;  // a position; a response's offset; or min_rnr_timer
  Status status = Status::success;
  std::vector<std::byte> bytes;
  bool is_last = false;
};

// One thread adds and one takes, so the front stays where it is while it is looked at.
template <typename Packet>
class PacketQueue {
 public:
  bool has_room() const {
    const std::scoped_lock lock{mutex_};
    return packets_.size() < kPacketsInFlight;
  }
  void push(Packet packet) {
    const std::scoped_lock lock{mutex_};
    packets_.push_back(std::move(packet));
  }
  Packet* front() {
    const std::scoped_lock lock{mutex_};
    return packets_.empty() ? nullptr : &packets_.front();
  }
  void pop() {
    const std::scoped_lock lock{mutex_};
    packets_.pop_front();
  }

 private:
  mutable std::mutex mutex_;
  std::deque<Packet> packets_;
};

// Answers have a queue of their own, so a request that waits for a receive holds up none.
struct Inbox {
  PacketQueue<RequestPacket> requests;
  PacketQueue<AnswerPacket> answers;
};

class LoopbackChannel final : public core::Channel,
                              public std::enable_shared_from_this<LoopbackChannel> {
 public:
  explicit LoopbackChannel(core::QueuePair& queue_pair)
      : queue_pair_{queue_pair.shared_from_this()} {}

  void join(const std::shared_ptr<LoopbackChannel>& peer) {
    peer_ = peer;
    out_ = peer->in_;
  }

  void transmit(std::size_t /*bytes*/) override {
    if (send_requests()) wake_peer();
  }

  void stop(core::Stop /*why*/) override {
    if (std::exchange(is_stopped_, true)) return;
    out_->answers.push({Kind::stopped});
    wake_peer();
  }

  void wake() override {
    if (is_woken_.exchange(true)) return;
    progress::Scheduler& scheduler = queue_pair_->device().scheduler();
    scheduler.call_at(scheduler.now(), [weak = weak_from_this()] {
      if (const auto self = weak.lock()) self->queue_pair_->serve([&] { self->run(); });
    });
  }

 private:
  using Kind = AnswerPacket::Kind;
  using Verdict = core::Verdict;

  bool may_go_on() const { return !is_stopped_ && !queue_pair_->context().failure; }
  core::Requester& requester() const { return queue_pair_->requester(); }
  core::Responder& responder() const { return queue_pair_->responder(); }

  void wake_peer() const {
    if (const auto peer = peer_.lock()) peer->wake();
  }

  void run() {
    is_woken_ = false;
    const bool took_answers = take_answers();
    const bool took_requests = take_requests();
    if (send_requests() || took_answers || took_requests) wake_peer();
  }

  bool send_requests();
  bool take_answers();
  void take(const AnswerPacket& answer);
  bool take_requests();
  void refuse(const RequestPacket& packet, const Verdict& verdict);
  Verdict carry_out(const RequestPacket& packet);
  Verdict answer_read(RequestPacket& packet);

  std::shared_ptr<core::QueuePair> queue_pair_;
  std::weak_ptr<LoopbackChannel> peer_;
  std::shared_ptr<Inbox> in_ = std::make_shared<Inbox>();
  std::shared_ptr<Inbox> out_;
  std::atomic<bool> is_woken_{false};

  std::uint32_t offset_ = 0;  // in the request that is being sent
  bool waits_for_receive_ = false;
  bool peer_has_stopped_ = false;
  bool is_stopped_ = false;
};

bool LoopbackChannel::send_requests() {
  bool has_sent = false;
  while (may_go_on() && requester().sent() < requester().released() && out_->requests.has_room()) {
    const std::uint64_t position = requester().sent();
    const core::PostedSend& posted = requester().at(position);
    const Operation operation = posted.request.operation;
    if (!core::is_local(operation)) {
      RequestPacket packet{posted.request, position, posted.length, offset_};
      if (!core::awaits_response(operation)) {
        core::ResolvedList parts;
        const std::uint32_t size = std::min(posted.length - offset_, kPacketSize);
        if (!requester().gather(position, offset_, size, parts)) break;
        for (const core::Resolved& part : parts)
          packet.bytes.insert(packet.bytes.end(), part.memory.begin(), part.memory.end());
        offset_ = packet.is_last() ? 0 : offset_ + size;
      }
      out_->requests.push(std::move(packet));
      has_sent = true;
    }
    if (offset_ == 0) requester().report_sent(position + 1);
  }
  return has_sent;
}

bool LoopbackChannel::take_answers() {
  bool has_taken = false;
  for (; may_go_on() && in_->answers.front() != nullptr; in_->answers.pop()) {
    take(*in_->answers.front());
    has_taken = true;
  }
  return has_taken;
}

void LoopbackChannel::take(const AnswerPacket& answer) {
  switch (answer.kind) {
    case Kind::delivered: return requester().report_delivered(answer.value + 1);
    case Kind::refused: return requester().report_refused(answer.value, answer.status);
    case Kind::not_ready: return requester().report_not_ready(static_cast<unsigned>(answer.value));
    case Kind::ready: return requester().report_ready();
    case Kind::response:
      if (requester().place_response(answer.value, answer.bytes) && answer.is_last)
        requester().report_response_complete();
      return;
    case Kind::stopped:
      peer_has_stopped_ = true;
      responder().stop_waiting();
      return requester().report_peer_lost();
  }
}

bool LoopbackChannel::take_requests() {
  bool has_answered = false;
  while (may_go_on() && !peer_has_stopped_ && out_->answers.has_room()) {
    RequestPacket* packet = in_->requests.front();
    if (packet == nullptr) break;
    const bool is_read = packet->request.operation == Operation::read;
    const Verdict verdict = is_read ? answer_read(*packet) : carry_out(*packet);
    const bool waits = verdict.kind == Verdict::not_ready;
    if (std::exchange(waits_for_receive_, waits) != waits) {
      out_->answers.push(
          {waits ? Kind::not_ready : Kind::ready, queue_pair_->context().attributes.min_rnr_timer});
    } else if (waits) {
      break;
    }
    has_answered = true;
    if (verdict.kind == Verdict::accepted) {
      if (!is_read || packet->offset == packet->length) in_->requests.pop();
    } else if (!waits && verdict.kind != Verdict::unanswered) {
      refuse(*packet, verdict);
    }
  }
  return has_answered;
}

void LoopbackChannel::refuse(const RequestPacket& packet, const Verdict& verdict) {
  out_->answers.push({Kind::refused, packet.position, verdict.status()});
  // A queue pair that is its own peer must see the refusal before it fails.
  if (in_ == out_) {
    for (; in_->answers.front() != nullptr; in_->answers.pop()) take(*in_->answers.front());
  }
  responder().report_refusal_sent();
}

core::Verdict LoopbackChannel::carry_out(const RequestPacket& packet) {
  const SendRequest& request = packet.request;
  const Operation operation = request.operation;
  if (core::is_atomic(operation)) {
    std::uint64_t original = 0;
    const Verdict verdict = responder().perform(core::atomic_of(request), original);
    const Bytes bytes = std::as_bytes(std::span{&original, 1});
    if (verdict.kind == Verdict::accepted)
      out_->answers.push({Kind::response, 0, {}, {bytes.begin(), bytes.end()}, true});
    return verdict;
  }

  const Verdict verdict =
      responder().carry_out({operation, request.solicited, request.immediate, request.remote,
                             packet.length, packet.offset, packet.bytes},
                            *this);
  if (packet.is_last() && verdict.kind == Verdict::accepted)
    out_->answers.push({Kind::delivered, packet.position});
  return verdict;
}

// One packet of the response. All that is left is checked, so a bad Read returns nothing.
core::Verdict LoopbackChannel::answer_read(RequestPacket& packet) {
  const RemoteAddress& start = packet.request.remote;
  core::Resolved part;
  const Verdict verdict = responder().open_read({start.address + packet.offset, start.stag},
                                                packet.length - packet.offset, kPacketSize, part);
  if (verdict.kind != Verdict::accepted) return verdict;
  const std::uint32_t offset = packet.offset;
  if (offset == 0) responder().count_read(packet.length);
  packet.offset += static_cast<std::uint32_t>(part.memory.size());
  out_->answers.push({Kind::response,
                      offset,
                      {},
                      {part.memory.begin(), part.memory.end()},
                      packet.offset == packet.length});
  return verdict;
}

}  // namespace

void connect_by_loopback(core::QueuePair& first, core::QueuePair& second) {
  const auto one = std::make_shared<LoopbackChannel>(first);
  const auto other = &first == &second ? one : std::make_shared<LoopbackChannel>(second);
  one->join(other);
  other->join(one);
  first.attach(one, core::QueuePair::Connected::by_hand);
  if (other != one) second.attach(other, core::QueuePair::Connected::by_hand);
  first.serve([&first, path = second.path()] { first.report_peer_path(path); });
  second.serve([&second, path = first.path()] { second.report_peer_path(path); });
}

}  // namespace iwarp::channels
