// A thread with a port, which keeps requests outstanding to every task of the other side and
// answers theirs.
//
// A run ends without counting on any message to arrive. Each side flushes its requests and says so.
// Whatever of them will ever arrive is then in the other's queues, which answers it, flushes, and
// says so in turn.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <stop_token>
#include <tuple>
#include <vector>

#include "tools/rds/commands.hpp"
#include "tools/rds/stress/payload.hpp"

namespace iwarp::tools::rds {

// As in rds-stress, the tasks have the ports that follow it.
inline constexpr std::uint16_t kControlPort = 4000;
// How long a thread waits before it looks at the other things that it must notice.
inline constexpr std::chrono::milliseconds kTick{10};

enum class Role : std::uint8_t { active, passive };
enum class Stage : std::uint8_t { asking, requests_flushed, answers_flushed };

// What the tasks of a side share.
struct TaskContext {
  Plan plan;
  Role role;
  Address peer;
  std::atomic<bool> may_ask{true};
  std::atomic<Stage> peer_stage{Stage::asking};
};

class Task {
 public:
  Task(const TaskContext& context, std::uint64_t index, Node& node);
  // What is unacknowledged when the run is over is of no use to the other side.
  ~Task() { std::ignore = socket_.close(); }

  // In the task's own thread. Throws if a send fails for good.
  void run(const std::stop_token& stop);

  // From any thread.
  Stage stage() const { return stage_; }
  Tally tally() const;

 private:
  // The two flows between this task and one of the other side.
  struct Partner {
    Endpoint endpoint;
    Flow outgoing;
    Checker incoming;
    std::uint64_t requests_left;
    std::uint64_t answers_owed = 0;
    std::uint64_t next_number = 0;
    std::deque<Clock::time_point> unanswered;  // when each request was sent
  };

  bool has_requests_left() const;
  bool owes_answers() const;
  bool flush();
  void take_turn();
  // These return false if back-pressure stopped them.
  bool send_what_is_due(Partner& partner);
  bool send(Partner& partner, Purpose purpose);
  // Returns false if nothing came.
  bool receive(iwarp::rds::Timeout timeout);
  void receive_what_waits();

  const TaskContext& context_;
  Socket socket_;
  std::vector<Partner> partners_;
  std::vector<std::byte> buffer_;
  std::atomic<Stage> stage_{Stage::asking};
  mutable std::mutex tally_mutex_;
  Tally tally_;
};

}  // namespace iwarp::tools::rds
