#include "tools/rds/stress/task.hpp"

#include <poll.h>

#include <algorithm>
#include <system_error>

namespace iwarp::tools::rds {
namespace {

static_assert(kLargestPayload == iwarp::rds::kMaxMessageSize);

std::uint16_t port_of_task(std::uint64_t index) {
  return static_cast<std::uint16_t>(kControlPort + 1 + index);
}

// The active side's flows come first.
Flow flow_between(const Plan& plan, bool from_active, std::uint64_t from, std::uint64_t to) {
  return {&plan, ((from_active ? 0 : plan.tasks) + from) * plan.tasks + to};
}

// The run's requests are dealt out evenly.
std::uint64_t requests_on(const Flow& flow) {
  const Plan& plan = *flow.plan;
  const std::uint64_t flows = plan.tasks * plan.tasks * (plan.one_way ? 1 : 2);
  const std::uint64_t requests = (plan.messages + 1) / 2;
  if (flow.id >= flows) return 0;
  return requests / flows + (flow.id < requests % flows ? 1 : 0);
}

[[noreturn]] void give_up_sending(std::error_code error) {
  if (error == std::errc::connection_reset) throw std::runtime_error{"the peer has restarted"};
  throw std::system_error{error, "cannot send"};
}

}  // namespace

Task::Task(const TaskContext& context, std::uint64_t index, Node& node)
    : context_{context}, socket_{node.bind(port_of_task(index))} {
  const Plan& plan = context.plan;
  const bool is_active = context.role == Role::active;
  for (std::uint64_t other = 0; other < plan.tasks; ++other) {
    const Flow outgoing = flow_between(plan, is_active, index, other);
    partners_.push_back({.endpoint = {context.peer, port_of_task(other)},
                         .outgoing = outgoing,
                         .incoming = Checker{flow_between(plan, !is_active, other, index)},
                         .requests_left = requests_on(outgoing)});
  }
  // With a byte to spare, so that a message that has grown shows.
  buffer_.resize(std::max(plan.request_sizes.most, plan.answer_sizes.most) + 1);
}

void Task::run(const std::stop_token& stop) {
  const auto serve_until = [&](auto is_reached) {
    while (!stop.stop_requested()) {
      if (is_reached()) return true;
      take_turn();
    }
    return false;
  };
  if (serve_until([&] { return !has_requests_left() && flush(); })) {
    stage_ = Stage::requests_flushed;
  }
  serve_until([&] { return context_.peer_stage != Stage::asking; });
  receive_what_waits();
  if (serve_until([&] { return !owes_answers() && flush(); })) stage_ = Stage::answers_flushed;
  serve_until([] { return false; });
  receive_what_waits();
}

Tally Task::tally() const {
  const std::scoped_lock lock{tally_mutex_};
  return tally_;
}

bool Task::has_requests_left() const {
  return context_.may_ask &&
         std::ranges::any_of(partners_, [](const Partner& p) { return p.requests_left > 0; });
}

bool Task::owes_answers() const {
  return std::ranges::any_of(partners_, [](const Partner& p) { return p.answers_owed > 0; });
}

bool Task::flush() {
  const std::error_code error = socket_.flush(kTick);
  if (error && error != std::errc::timed_out) give_up_sending(error);
  return !error;
}

// A send never waits: two tasks that both did so would keep each other's ports congested.
void Task::take_turn() {
  bool is_held_back = false;
  for (Partner& partner : partners_) is_held_back |= !send_what_is_due(partner);
  if (!is_held_back) {
    receive(kTick);
    return;
  }
  pollfd change{.fd = socket_.descriptor(), .events = POLLIN | POLLOUT};
  poll(&change, 1, kTick.count());
  receive_what_waits();
}

bool Task::send_what_is_due(Partner& partner) {
  for (; partner.answers_owed > 0; --partner.answers_owed) {
    if (!send(partner, Purpose::answer)) return false;
  }
  while (context_.may_ask && partner.requests_left > 0 &&
         partner.unanswered.size() < context_.plan.depth) {
    const Clock::time_point now = Clock::now();
    if (!send(partner, Purpose::request)) return false;
    partner.unanswered.push_back(now);
    --partner.requests_left;
  }
  return true;
}

bool Task::send(Partner& partner, Purpose purpose) {
  const Bytes message = partner.outgoing.compose(partner.next_number, purpose, buffer_);
  const std::error_code error = socket_.send(partner.endpoint, message, iwarp::rds::kNoWait);
  if (error == std::errc::resource_unavailable_try_again || error == std::errc::no_buffer_space) {
    return false;
  }
  if (error) give_up_sending(error);
  ++partner.next_number;
  const std::scoped_lock lock{tally_mutex_};
  ++tally_.sent;
  tally_.bytes_sent += message.size();
  return true;
}

bool Task::receive(iwarp::rds::Timeout timeout) {
  const std::optional<iwarp::rds::Received> received = socket_.receive(buffer_, timeout);
  if (!received) return false;
  const auto partner = std::ranges::find(partners_, received->from, &Partner::endpoint);
  if (partner == partners_.end()) return true;  // a stranger's, and no part of the run

  const Bytes message{buffer_.data(), std::min(received->size, buffer_.size())};
  const std::scoped_lock lock{tally_mutex_};
  const std::optional<Purpose> purpose = partner->incoming.check(message, tally_);
  if (purpose == Purpose::request) ++partner->answers_owed;
  if (purpose == Purpose::answer && !partner->unanswered.empty()) {
    ++tally_.round_trips;
    tally_.round_trip_ns += Duration{Clock::now() - partner->unanswered.front()}.count();
    partner->unanswered.pop_front();
  }
  return true;
}

void Task::receive_what_waits() {
  while (receive(iwarp::rds::kNoWait)) {
  }
}

}  // namespace iwarp::tools::rds
