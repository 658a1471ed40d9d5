// The tasks of one node. Its methods are for one thread.
#pragma once

#include <future>
#include <list>
#include <stop_token>
#include <vector>

#include "tools/rds/stress/task.hpp"

namespace iwarp::tools::rds {

// What each side must know of the other.
struct Status {
  Stage stage = Stage::asking;
  bool wants_to_stop = false;

  bool operator==(const Status&) const = default;
};

class Side {
 public:
  // Binds the tasks' ports.
  Side(Node& node, const Plan& plan, Role role, const Address& peer);
  ~Side() { stop_.request_stop(); }

  const Plan& plan() const { return context_.plan; }
  Role role() const { return context_.role; }
  const Node& node() const { return node_; }

  void start();
  void stop_asking() { context_.may_ask = false; }
  void set_peer_status(const Status& peer);
  // Throws what a task has thrown.
  Status status();
  Tally tally() const;
  // Ends the tasks, once they have read what waits for them.
  Tally finish();

 private:
  Node& node_;
  TaskContext context_;
  std::list<Task> tasks_;
  std::stop_source stop_;
  std::vector<std::future<void>> threads_;  // last, since destroying them waits for the tasks
};

}  // namespace iwarp::tools::rds
