// Programs connect both ways and drop one, or try again until the server is up.
#pragma once

#include <map>
#include <set>
#include <span>

#include "tools/explain/evidence/report.hpp"

namespace iwarp::tools {

// An attempt that was rejected, refused or given up has not failed if the same two sides then had a
// working connection. A live session may report the two apart.
class DroppedAttempts {
 public:
  // A process, and either the process or the listening address that it has to do with.
  struct Sides {
    std::shared_ptr<const Process> process;
    std::shared_ptr<const Process> peer;
    std::string address;

    auto operator<=>(const Sides&) const = default;
  };

  // The connections must have their diagnoses and their final places. They are numbered on from
  // those of the last call.
  void excuse_superseded(Report& report, std::span<const Listener> listeners);

 private:
  struct Attempt {
    std::size_t number;
    Timestamp ended;
  };

  std::size_t reported_ = 0;
  std::multimap<Sides, Attempt> by_sides_;  // of earlier reports
  std::set<std::size_t> failed_;            // their numbers, until they are superseded
};

}  // namespace iwarp::tools
