#include "tools/rds/stress/counterpart.hpp"

#include <array>
#include <stdexcept>
#include <thread>
#include <tuple>
#include "tools/rds/console.hpp"

namespace iwarp::tools::rds {
namespace {

// A notice is a row of big-endian words. The first is this, "stress1", with the topic in its last
// byte.
constexpr std::uint64_t kNoticeMark = 0x7374726573733100;
constexpr std::size_t kNoticeWord = sizeof(std::uint64_t);
constexpr std::size_t kLongestNotice = 16 * kNoticeWord;
// A node discards what comes before the port is bound, so a plan that is not answered is repeated.
constexpr std::chrono::seconds kPlanInterval{1};
// For the last notice, whose acknowledgement never comes if the peer has left.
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

std::optional<Status> LocalCounterpart::swap_status(const Status& ours) {
  side_.hear(ours);
  std::this_thread::sleep_for(kTick);
  return side_.status();
}

void RemoteCounterpart::propose(const Address& passive, const Plan& plan) {
  peer_ = {passive, kControlPort};
  const Clock::time_point start = Clock::now();
  for (Clock::time_point due = start; !heard_; listen()) {
    if (is_interrupted() || Clock::now() - start > patience_) {
      throw std::runtime_error{"no passive `iwarp rds stress` answered at " + passive.to_string()};
    }
    if (Clock::now() < due) continue;
    send(Topic::plan, words_of(plan));
    due += kPlanInterval;
  }
}

std::optional<Plan> RemoteCounterpart::await_plan() {
  while (!is_interrupted()) {
    const std::optional<Notice> notice = receive();
    if (!notice || notice->topic != Topic::plan) continue;
    if (const std::optional<Plan> plan = plan_in(notice->words)) {
      peer_ = notice->from;
      return plan;
    }
  }
  return std::nullopt;
}

std::optional<Status> RemoteCounterpart::swap_status(const Status& ours) {
  if (ours != std::exchange(told_, ours)) {
    send(Topic::status,
         {static_cast<std::uint64_t>(ours.stage), std::uint64_t{ours.wants_to_stop}});
  }
  listen();
  if (peer_tally_ && (!heard_ || heard_->stage != Stage::answers_flushed)) return std::nullopt;
  return heard_.value_or(Status{});
}

Tally RemoteCounterpart::swap_tally(const Tally& ours) {
  Words words;
  for (const auto field : kTallyFields) words.push_back(ours.*field);
  send(Topic::tally, words);
  for (const Clock::time_point start = Clock::now(); !peer_tally_; listen()) {
    if (Clock::now() - start > patience_) {
      throw std::runtime_error{peer_.node.to_string() +
                               " stopped answering, so nothing can be counted"};
    }
  }
  std::ignore = socket_.close(kLastLinger);
  return *peer_tally_;
}

void RemoteCounterpart::send(Topic topic, const Words& words) {
  std::vector<std::byte> message((words.size() + 1) * kNoticeWord);
  store_be<std::uint64_t>(message, 0, kNoticeMark | static_cast<std::uint64_t>(topic));
  for (std::size_t at = 0; at < words.size(); ++at) {
    store_be<std::uint64_t>(message, (at + 1) * kNoticeWord, words[at]);
  }
  if (const std::error_code error = socket_.send(peer_, message, patience_)) {
    throw std::system_error{error, "cannot send to " + peer_.node.to_string()};
  }
}

std::optional<RemoteCounterpart::Notice> RemoteCounterpart::receive() {
  std::array<std::byte, kLongestNotice> message{};
  const std::optional<iwarp::rds::Received> received = socket_.receive(message, kTick);
  if (!received || received->size < kNoticeWord || received->size > message.size()) {
    return std::nullopt;
  }
  const std::uint64_t topic = load_be<std::uint64_t>(message, 0) ^ kNoticeMark;
  if (topic > static_cast<std::uint64_t>(Topic::tally)) return std::nullopt;
  Notice notice{received->from, static_cast<Topic>(topic)};
  for (std::size_t at = kNoticeWord; at + kNoticeWord <= received->size; at += kNoticeWord) {
    notice.words.push_back(load_be<std::uint64_t>(message, at));
  }
  return notice;
}

void RemoteCounterpart::listen() {
  const std::optional<Notice> notice = receive();
  if (!notice || notice->from != peer_) return;
  const Words& words = notice->words;
  if (notice->topic == Topic::status && words.size() == 2 &&
      words[0] <= static_cast<std::uint64_t>(Stage::answers_flushed)) {
    heard_ = {static_cast<Stage>(words[0]), words[1] != 0};
  } else if (notice->topic == Topic::tally && words.size() == kTallyFields.size()) {
    Tally& tally = peer_tally_.emplace();
    for (std::size_t at = 0; at < words.size(); ++at) tally.*kTallyFields[at] = words[at];
  }
}

}  // namespace iwarp::tools::rds
