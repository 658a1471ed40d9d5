#include "tools/rds/stress/peer.hpp"

#include <array>
#include <stdexcept>
#include <thread>
#include <tuple>
#include <utility>
#include "tools/rds/console.hpp"

namespace iwarp::tools::rds {
namespace {

// A control message is a row of big-endian words. The first is this, "stress1", with the type in
// its last byte.
constexpr std::uint64_t kControlMagic = 0x7374726573733100;
constexpr std::size_t kNoticeWord = sizeof(std::uint64_t);
constexpr std::size_t kLongestNotice = 16 * kNoticeWord;
// A node discards what comes before the port is bound, so a plan that is not answered is repeated.
constexpr std::chrono::seconds kPlanInterval{1};
// For the last control message, whose acknowledgement never comes if the peer has left.
constexpr std::chrono::seconds kLastLinger{5};

std::vector<std::uint64_t> words_of(const Plan& plan) {
  return {plan.tasks,
          plan.depth,
          plan.request_sizes.least,
          plan.request_sizes.most,
          plan.answer_sizes.least,
          plan.answer_sizes.most,
          plan.messages,
          std::uint64_t{plan.one_way},
          std::uint64_t{plan.verify}};
}

std::optional<Plan> plan_in(const std::vector<std::uint64_t>& words) {
  if (words.size() != words_of({}).size()) return std::nullopt;
  const Plan plan{words[0], words[1],      {words[2], words[3]}, {words[4], words[5]},
                  words[6], words[7] != 0, words[8] != 0};
  return plan.is_valid() ? std::optional{plan} : std::nullopt;
}

}  // namespace

std::optional<Status> LocalPeer::exchange_status(const Status& ours) {
  side_.set_peer_status(ours);
  std::this_thread::sleep_for(kTick);
  return side_.status();
}

void RemotePeer::propose(const Address& passive, const Plan& plan) {
  peer_ = {passive, kControlPort};
  const Clock::time_point start = Clock::now();
  for (Clock::time_point due = start; !peer_status_; listen()) {
    if (is_interrupted() || Clock::now() - start > timeout_) {
      throw std::runtime_error{"no passive `iwarp rds stress` answered at " + passive.to_string()};
    }
    if (Clock::now() < due) continue;
    send(ControlType::plan, words_of(plan));
    due += kPlanInterval;
  }
}

std::optional<Plan> RemotePeer::await_plan() {
  while (!is_interrupted()) {
    const std::optional<ControlMessage> control = receive();
    if (!control || control->type != ControlType::plan) continue;
    if (const std::optional<Plan> plan = plan_in(control->words)) {
      peer_ = control->from;
      return plan;
    }
  }
  return std::nullopt;
}

std::optional<Status> RemotePeer::exchange_status(const Status& ours) {
  if (ours != std::exchange(sent_status_, ours)) {
    send(ControlType::status,
         {static_cast<std::uint64_t>(ours.stage), std::uint64_t{ours.wants_to_stop}});
  }
  listen();
  if (peer_tally_ && (!peer_status_ || peer_status_->stage != Stage::answers_flushed))
    return std::nullopt;
  return peer_status_.value_or(Status{});
}

Tally RemotePeer::exchange_tally(const Tally& ours) {
  Words words;
  for (const auto field : kTallyFields) words.push_back(ours.*field);
  send(ControlType::tally, words);
  for (const Clock::time_point start = Clock::now(); !peer_tally_; listen()) {
    if (Clock::now() - start > timeout_) {
      throw std::runtime_error{peer_.node.to_string() +
                               " stopped answering, so nothing can be counted"};
    }
  }
  std::ignore = socket_.close(kLastLinger);
  return *peer_tally_;
}

void RemotePeer::send(ControlType type, const Words& words) {
  std::vector<std::byte> message((words.size() + 1) * kNoticeWord);
  store_be<std::uint64_t>(message, 0, kControlMagic | static_cast<std::uint64_t>(type));
  for (std::size_t at = 0; at < words.size(); ++at) {
    store_be<std::uint64_t>(message, (at + 1) * kNoticeWord, words[at]);
  }
  if (const std::error_code error = socket_.send(peer_, message, timeout_)) {
    throw std::system_error{error, "cannot send to " + peer_.node.to_string()};
  }
}

std::optional<RemotePeer::ControlMessage> RemotePeer::receive() {
  std::array<std::byte, kLongestNotice> message{};
  const std::optional<iwarp::rds::Received> received = socket_.receive(message, kTick);
  if (!received || received->size < kNoticeWord || received->size > message.size()) {
    return std::nullopt;
  }
  const std::uint64_t type = load_be<std::uint64_t>(message, 0) ^ kControlMagic;
  if (type > static_cast<std::uint64_t>(ControlType::tally)) return std::nullopt;
  ControlMessage control{received->from, static_cast<ControlType>(type)};
  for (std::size_t at = kNoticeWord; at + kNoticeWord <= received->size; at += kNoticeWord) {
    control.words.push_back(load_be<std::uint64_t>(message, at));
  }
  return control;
}

void RemotePeer::listen() {
  const std::optional<ControlMessage> control = receive();
  if (!control || control->from != peer_) return;
  const Words& words = control->words;
  if (control->type == ControlType::status && words.size() == 2 &&
      words[0] <= static_cast<std::uint64_t>(Stage::answers_flushed)) {
    peer_status_ = {static_cast<Stage>(words[0]), words[1] != 0};
  } else if (control->type == ControlType::tally && words.size() == kTallyFields.size()) {
    Tally& tally = peer_tally_.emplace();
    for (std::size_t at = 0; at < words.size(); ++at) tally.*kTallyFields[at] = words[at];
  }
}

}  // namespace iwarp::tools::rds
