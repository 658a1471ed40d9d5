// Writes a snapshot to each caller and hangs up. It reads nothing and never blocks.
#pragma once

#include <deque>
#include <functional>
#include <vector>

#include "transport/rds/waiting.hpp"
#include "transport/system/user_socket.hpp"

namespace iwarp::rds {

class InfoServer {
 public:
  // If someone else has the name, the node runs without one.
  explicit InfoServer(const Address& node);

  void add_sources(std::vector<pollfd>& sources) const;
  // With what add_sources() added, after the poll.
  void serve(std::span<const pollfd> sources, const std::function<Snapshot()>& take_snapshot);

 private:
  struct Caller {
    Descriptor connection;
    user_socket::Answer answer;
  };

  Descriptor listener_;
  std::deque<Caller> callers_;
};

}  // namespace iwarp::rds
