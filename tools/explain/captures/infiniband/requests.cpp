#include "tools/explain/captures/infiniband/requests.hpp"

#include <algorithm>

#include "tools/explain/captures/infiniband/duplicate_filter.hpp"

namespace iwarp::tools::captures::ib {
namespace {

constexpr std::array<std::int64_t, 5> kPathMtus{256, 512, 1024, 2048, 4096};
// A capture may drop this many packets in a row. After a longer jump they are another queue pair's.
constexpr std::int64_t kLongestJump = 1 << 16;

// A Read takes a PSN for each packet of its response.
std::int64_t psns_taken_by(const WorkRequest& read, std::int64_t mtu) {
  return std::max<std::int64_t>(1, (static_cast<std::int64_t>(*read.length) + mtu - 1) / mtu);
}

// After a loss, a Read is sent again for the rest of its response.
bool is_the_rest_of(const WorkRequest& read, const WorkRequest& rest, std::int64_t psns) {
  if (rest.operation != Operation::read || !read.length || !rest.length || *rest.length == 0) {
    return false;
  }
  return std::ranges::any_of(kPathMtus, [&](std::int64_t mtu) {
    const auto done = static_cast<std::uint64_t>(psns * mtu);
    return *rest.length + done == *read.length && *rest.address == *read.address + done;
  });
}

// What a packet keeps when it is sent again.
std::uint64_t content_of(const Packet& packet) {
  return hash_with(hash_with(packet.request.address.value_or(0), packet.request.rkey.value_or(0)),
                   std::uint64_t{packet.size} << 8 | packet.opcode);
}

}  // namespace

bool Requests::continues_with(const Packet& packet) const {
  if (empty() || packet.service == Service::ud) return true;
  if (packet.psn == psns().next()) return true;
  if (packet.psn == first_psn_ && psns().count < 0x800000 && content_of(packet) != first_content_) {
    return false;
  }
  std::int64_t slack = kLongestJump;
  if (last_read_ && last_read_->request.length) {
    slack += psns_taken_by(last_read_->request, least_mtu_);
  }
  return psns().has(packet.psn, slack);
}

bool Requests::add(const Packet& packet) {
  if (empty()) {
    first_psn_ = packet.psn;
    first_content_ = content_of(packet);
    first_time_ = packet.time;
    facts_.first_packet = hash_with(hash_of(packet), first_content_);
  }
  ++facts_.packets;
  const bool is_first_time = is_new(packet);
  if (is_first_time) {
    add_new(packet);
  } else {
    ++facts_.retransmitted;
    ++steps_.extend(Step::Kind::sent_again, packet).count;
    if (last_was_new_ || psn_distance(last_psn_, packet.psn) <= 0) note_retry(packet);
  }
  last_psn_ = packet.psn;
  last_was_new_ = is_first_time;
  last_time_ = packet.time;
  return !is_first_time;
}

bool Requests::is_new(const Packet& packet) {
  // Nothing unreliable is sent again, and a datagram's PSN counts those to all destinations.
  if (packet.service == Service::uc || packet.service == Service::ud) {
    seen_.insert(packet.psn);
    return true;
  }
  const bool is_ahead = seen_.empty() || psn_distance(psns().next(), packet.psn) >= 0;
  if (is_ahead && last_read_) {
    const std::int64_t psns = psn_distance(last_read_->psn, packet.psn);
    if (is_the_rest_of(last_read_->request, packet.request, psns)) return false;
    seen_.skip_to(psn_of(last_read_->psn + psns_of_last_read(psns)));
    last_read_.reset();
  }
  if (packet.request.operation != Operation::read) return seen_.insert(packet.psn);
  if (is_ahead) last_read_ = Read{packet.psn, packet.request};
  return seen_.insert(packet.psn,
                      packet.request.length ? psns_taken_by(packet.request, least_mtu_) : 1);
}

// The next request is `distance` further on, which shows how large the path's MTU is at least.
std::int64_t Requests::psns_of_last_read(std::int64_t distance) {
  const WorkRequest& read = last_read_->request;
  if (!read.length) return distance;
  while (least_mtu_ < kPathMtus.back() && psns_taken_by(read, least_mtu_) > distance) {
    least_mtu_ *= 2;
  }
  return std::min(distance, psns_taken_by(read, least_mtu_));
}

void Requests::add_new(const Packet& packet) {
  last_new_time_ = packet.time;
  if (packet.size > largest_) {
    largest_ = packet.size;
    largest_at_ = psns().count - 1;
  }
  const Operation operation = packet.request.operation;
  Step& step = steps_.extend(Step::Kind::request, packet);
  if (packet.begins_message) {
    step.request = packet.request;
    step.request_psn = packet.psn;
    if (operation == Operation::send) step.request.length = 0;
  }
  if (operation == Operation::send && step.request.length) *step.request.length += packet.size;
  if (!packet.ends_message) return;
  ++step.count;
  switch (operation) {
    case Operation::send: ++facts_.messages.send; break;
    case Operation::write: ++facts_.messages.write; break;
    case Operation::read: ++facts_.messages.read_request; break;
    case Operation::atomic: ++facts_.atomics; break;
    case Operation::flush: break;
  }
}

void Requests::note_retry(const Packet& packet) {
  if (!retries_ || retries_->psn != packet.psn) {
    // The first try is timed by the last packet before the second.
    retries_ = Retries{.psn = packet.psn,
                       .request = packet.request,
                       .size = packet.size,
                       .begins_message = packet.begins_message,
                       .since = last_time_,
                       .first_interval = packet.time - last_time_,
                       .latest = {last_time_, last_time_, last_time_}};
  } else if (last_new_time_ > retries_->latest[0]) {
    retries_->had_new_packets_between = true;
  }
  ++retries_->tries;
  retries_->latest = {packet.time, retries_->latest[0], retries_->latest[1]};
}

bool Requests::had_as_large(std::uint32_t size, std::uint32_t before) const {
  return largest_ >= size && largest_at_ < psns().count - psn_distance(before, psns().next());
}

SendQueueFacts Requests::facts() const {
  SendQueueFacts facts = facts_;
  if (!empty()) facts.psns = psns();
  facts.not_recorded = seen_.missing();
  return facts;
}

}  // namespace iwarp::tools::captures::ib
