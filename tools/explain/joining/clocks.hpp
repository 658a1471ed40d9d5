// How far the clocks of a connection's two ends are apart.
#pragma once

#include <chrono>
#include <map>
#include <string>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

// Sets Connection::clock_offset where there are two clocks, and remarks on a large one.
void align_clocks(Connection& connection);

// Relates the clocks that connections run between, so that all hosts' connections can be put in one
// order.
class ClockMap {
 public:
  // The two ends of a connection.
  void add(const End& initiator, const End& responder);
  // Once, after the last add().
  void settle();
  // How far it is ahead of the one clock that all those related to it are measured against.
  std::chrono::nanoseconds lead_of(const std::string& clock) const;

 private:
  using Leads = std::map<std::string, std::chrono::nanoseconds>;

  std::map<std::string, Leads> neighbours_;
  Leads leads_;
};

}  // namespace iwarp::tools
