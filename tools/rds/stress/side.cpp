#include "tools/rds/stress/side.hpp"

#include <algorithm>

namespace iwarp::tools::rds {

Side::Side(Node& node, const Plan& plan, Role role, const Address& peer)
    : node_{node}, context_{plan, role, peer} {
  for (std::uint64_t index = 0; index < plan.tasks; ++index) {
    tasks_.emplace_back(context_, index, node);
  }
}

void Side::start() {
  for (Task& task : tasks_) {
    threads_.push_back(std::async(std::launch::async, &Task::run, &task, stop_.get_token()));
  }
}

void Side::set_peer_status(const Status& peer) {
  context_.peer_stage = peer.stage;
  if (peer.wants_to_stop) stop_asking();
}

Status Side::status() {
  for (std::future<void>& thread : threads_) {
    if (thread.wait_for(Duration::zero()) == std::future_status::ready) thread.get();
  }
  Status status{.stage = Stage::answers_flushed, .wants_to_stop = !context_.may_ask};
  for (const Task& task : tasks_) status.stage = std::min(status.stage, task.stage());
  return status;
}

Tally Side::tally() const {
  Tally sum;
  for (const Task& task : tasks_) sum = sum + task.tally();
  return sum;
}

Tally Side::finish() {
  stop_.request_stop();
  for (std::future<void>& thread : threads_) thread.get();
  threads_.clear();
  Tally sum = tally();
  for (const Snapshot::Connection& connection : node_.snapshot().connections) {
    if (connection.peer == context_.peer) sum.reconnects = connection.reconnects;
  }
  return sum;
}

}  // namespace iwarp::tools::rds
