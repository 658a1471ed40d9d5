// Sorts the events of traces by process, listener and end of a connection.
#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "tools/explain/evidence/evidence.hpp"
#include "tools/explain/traces/event.hpp"
#include "tools/explain/traces/process_events.hpp"
#include "tools/explain/traces/queue_pair_table.hpp"

namespace iwarp::tools {

class Collector {
 public:
  // Events of one process must come in order of time. Unknown events are passed over.
  void add(const Event& event);
  // Events were lost, so that the absence of one proves nothing.
  void distrust();
  // The answers to earlier events may be missing: acknowledgements, and the ends of waits.
  void forget_what_is_pending();
  // Adds the ends and the listeners. All that happened up to `until` has been added.
  void finish(Evidence& evidence, Timestamp until) &&;

  // For a live session: the ends so far that have a role.
  std::vector<const End*> ends() const;
  // Like finish(), but only for the chosen ends, whose later events are passed over. Also forgets
  // what has been over for long.
  void hand_over(const std::unordered_set<const End*>& chosen, Evidence& evidence, Timestamp now);

 private:
  // Node numbers are unique only within a process.
  struct Nodes {
    std::shared_ptr<Process> process = std::make_shared<Process>();
    std::unordered_map<std::int64_t, End*> ends;  // null once it has been handed over
    std::unordered_map<std::int64_t, Listener*> listeners;
    std::unordered_set<std::int64_t> released;  // of `ends`, those that the process has freed
    std::unordered_set<std::string> kinds_noted;
    ProcessFollower follower;
    QueuePairTable queue_pairs;
  };
  struct Entry {
    End end;
    Nodes* nodes;
  };
  // The trace and the process id. Without ids, the addresses are all that tells two processes'
  // nodes apart.
  using ProcessKey = std::tuple<std::string, std::int64_t, std::string, std::string>;

  Nodes& nodes_of(const Event& event);
  End* end_of(Nodes& nodes, const Event& event);
  void follow_queue_pair(Nodes& nodes, const Event& event);
  void follow_usage(const Event& event);
  void hand_over_queue_pairs(Evidence& evidence, Timestamp now);
  void follow_listener(Nodes& nodes, const Event& event);
  static void release(Nodes& nodes, std::int64_t node);
  static void unlink(const Entry& entry);
  void forget_before(Timestamp time);

  std::list<Entry> ends_;
  std::list<Listener> listeners_;
  std::vector<RdsEvent> rds_;
  std::vector<ProgramNote> notes_;
  std::vector<QueuePairTable::Entry> queue_pairs_;
  std::vector<std::shared_ptr<const Process>> troubled_;  // that have exited
  Usage usage_;
  std::map<ProcessKey, Nodes, std::less<>> processes_;
};

}  // namespace iwarp::tools
