// A running node: its parts, its lock and its thread. The thread serves rdma_cm, the timers and
// `iwarp rds info`, and reaps completions while the application does not.
#pragma once

#include <thread>

#include "transport/rds/exit_drain.hpp"
#include "transport/rds/info/server.hpp"
#include "transport/rds/peer_table.hpp"
#include "transport/rds/progress.hpp"

namespace iwarp::rds::detail {

class SocketState;

// But for its construction and destruction, all use of it needs `mutex`.
class NodeState {
 public:
  // Throws std::system_error.
  NodeState(const Address& address, const NodeOptions& options);
  NodeState(const NodeState&) = delete;
  NodeState& operator=(const NodeState&) = delete;
  ~NodeState();

  // After any change: tells the peers of a new congestion map, and those who wait of the rest.
  void settle();
  Snapshot snapshot();
  // Sends must wait meanwhile, or a thread that goes on sending would keep the process alive.
  bool is_draining() const { return is_draining_; }

  // A socket that has a descriptor to keep up to date.
  void watch(SocketState& socket);
  void unwatch(SocketState& socket);

  FairMutex mutex;
  Alarm alarm;
  Fabric fabric;
  Host host;
  PeerTable peers;
  Progress progress;

 private:
  // The first entries of what the thread polls. The info server's follow.
  enum Source : std::uint8_t { doorbell, cm_events, device_events, completions, source_count };

  void run();
  void drain(std::vector<pollfd>& sources);
  void take_turn(std::vector<pollfd>& sources);
  void sleep(std::vector<pollfd>& sources, Progress::NextStep next_step);
  void serve_cm_events();
  void connect(const Peer::Call& call);
  bool reap();

  InfoServer info_;
  std::vector<SocketState*> watched_;
  std::uint64_t announced_map_ = 0;
  bool is_stopping_ = false;
  bool is_draining_ = false;
  ExitDrain exit_drain_{alarm.doorbell()};
  std::thread thread_;
};

}  // namespace iwarp::rds::detail
