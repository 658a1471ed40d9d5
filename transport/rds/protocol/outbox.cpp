#include "transport/rds/protocol/outbox.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

namespace iwarp::rds {
namespace {

using Queue = std::deque<Outbox::Message>;

bool is_pong(const Outbox::Message& message) { return message.source_port == kPingPort; }
bool is_cancelled(const Outbox::Message& message) {
  return message.owner == nullptr && !is_pong(message);
}

void charge(const Outbox::Message& message) {
  if (message.owner != nullptr) message.owner->send_queued += message.payload.footprint();
}

void refund(const Outbox::Message& message) {
  if (message.owner != nullptr) message.owner->send_queued -= message.payload.footprint();
}

void move_to_front(Queue& from, Queue& to) {
  std::ranges::move(std::views::reverse(from), std::front_inserter(to));
  from.clear();
}

}  // namespace

void Outbox::push(Port& owner, std::uint16_t to, Payload payload) {
  assert(!congestion_.has(to));
  unsent_.push_back(
      {.source_port = owner.number, .destination_port = to, .payload = std::move(payload)});
  own(unsent_.back(), owner);
}

bool Outbox::push_pong(std::uint16_t to) {
  if (pongs_ == kMostPongs) return false;
  (congestion_.has(to) ? held_ : unsent_).push_back({.destination_port = to});
  ++pongs_;
  return true;
}

const Outbox::Message* Outbox::leaving() {
  if (uses_overdraft_ && !leaving_ && unsent_.empty()) release_held();
  if (!leaving_ && !unsent_.empty()) {
    leaving_ = std::move(unsent_.front());
    unsent_.pop_front();
    leaving_->sequence = last_sent_ + 1;
  }
  return leaving_ ? &*leaving_ : nullptr;
}

void Outbox::finish() {
  last_sent_ = leaving_->sequence;
  if (!is_cancelled(*leaving_)) unacknowledged_.push_back(std::move(*leaving_));
  leaving_.reset();
}

void Outbox::acknowledge(std::uint64_t sequence) {
  last_acknowledged_ = std::max(last_acknowledged_, sequence);
  while (!unacknowledged_.empty() && unacknowledged_.front().sequence <= sequence) {
    settle(unacknowledged_.front());
    unacknowledged_.pop_front();
  }
}

std::size_t Outbox::rewind() {
  if (leaving_ && !is_cancelled(*leaving_)) unacknowledged_.push_back(std::move(*leaving_));
  leaving_.reset();
  const std::size_t count = unacknowledged_.size();
  for (Message& message : unacknowledged_) message.retransmitted = true;
  release_held();
  move_to_front(unacknowledged_, unsent_);
  sort_by_congestion();
  last_sent_ = last_acknowledged_;
  return count;
}

// What never left whole cannot have arrived, and stays queued.
std::size_t Outbox::start_over(const Address& peer) {
  std::size_t in_doubt = 0;
  for (Message& message : std::exchange(unacknowledged_, {})) {
    Port* const owner = message.owner;
    settle(message);
    if (owner == nullptr) continue;
    ++in_doubt;
    if (owner == &orphans_) continue;
    owner->send_queued += message.payload.footprint();
    owner->in_doubt.push_back(
        {{peer, message.destination_port}, message.sequence, std::move(message.payload)});
  }
  last_sent_ = last_acknowledged_ = 0;
  forget_congestion();
  return in_doubt;
}

// Fragments say nothing of their place, so a message that is half sent goes on to its end.
std::size_t Outbox::cancel(const Port& owner, std::optional<std::uint16_t> to) {
  const std::size_t before = owned_;
  change_messages_of(owner, [&](Message& message) {
    if (!to || message.destination_port == *to) detach_in_child(message);
  });
  return before - owned_;
}

void Outbox::orphan(const Port& owner) {
  change_messages_of(owner, [this](Message& message) {
    detach_in_child(message);
    own(message, orphans_);
  });
}

void Outbox::change_messages_of(const Port& owner, const std::function<void(Message&)>& change) {
  if (!has_messages() || owner.unacknowledged == 0) return;
  const auto change_if_owned = [&](Message& message) {
    if (message.owner == &owner) change(message);
  };
  release_held();
  if (leaving_) change_if_owned(*leaving_);
  for (Queue* queue : {&unacknowledged_, &unsent_}) {
    std::ranges::for_each(*queue, change_if_owned);
    std::erase_if(*queue, is_cancelled);
  }
  sort_by_congestion();
}

void Outbox::set_congestion(Bytes map) {
  congestion_.assign(map);
  release_held();
  sort_by_congestion();
}

void Outbox::forget_congestion() {
  congestion_ = {};
  release_held();
}

// All messages to one port are in the same queue, so they keep their order.
void Outbox::release_held() {
  std::ranges::for_each(held_, charge);
  move_to_front(held_, unsent_);
}

void Outbox::sort_by_congestion() {
  for (Message& message : std::exchange(unsent_, {})) {
    const bool must_wait = congestion_.has(message.destination_port);
    if (must_wait) refund(message);
    (must_wait ? held_ : unsent_).push_back(std::move(message));
  }
}

void Outbox::own(Message& message, Port& owner) {
  message.owner = &owner;
  charge(message);
  ++owner.unacknowledged;
  ++owned_;
}

void Outbox::detach_in_child(Message& message) {
  refund(message);
  --std::exchange(message.owner, nullptr)->unacknowledged;
  --owned_;
}

void Outbox::settle(Message& message) {
  if (is_pong(message)) {
    --pongs_;
  } else {
    detach_in_child(message);
  }
}

void Outbox::describe(const Address& peer, Snapshot& snapshot) const {
  const auto row = [&peer](const Message& message, std::uint64_t sequence) {
    return Snapshot::Message{peer, message.source_port, message.destination_port, sequence,
                             message.payload.size()};
  };
  for (const Message& message : unacknowledged_) {
    snapshot.retransmit_queue.push_back(row(message, message.sequence));
  }
  if (leaving_ && !is_cancelled(*leaving_)) snapshot.send_queue.push_back(row(*leaving_, 0));
  for (const Queue* queue : {&unsent_, &held_}) {
    for (const Message& message : *queue) snapshot.send_queue.push_back(row(message, 0));
  }
}

}  // namespace iwarp::rds
