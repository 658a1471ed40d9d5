// All that the readers found in the input, before anything is concluded from it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "tools/explain/evidence/connection.hpp"
#include "tools/explain/evidence/rds.hpp"
#include "tools/explain/evidence/traced_queue_pair.hpp"

namespace iwarp::tools {

// What the input lacks. None of it is a failure of a connection.
struct Gaps {
  std::uint64_t lost_events = 0;
  std::uint64_t lost_packets = 0;   // LTTng's buffers; each held an unknown number of events
  std::uint64_t unrelated_tcp = 0;  // connections of a capture that are not listed
  std::vector<std::string> flaws;   // a sentence for each, such as a short snap length
  std::vector<std::string> damage;  // a sentence for each input that could not be read to its end
};

// What the traced processes did with RDMA, short of a connection.
struct Usage {
  bool has_traces = false;
  std::shared_ptr<const Process> first_process;
  std::size_t processes = 0;
  bool listened = false;
  bool made_queue_pair = false;
  bool used_datagrams = false;

  void add(const Usage& trace) {
    has_traces = true;
    if (!first_process) first_process = trace.first_process;
    processes += trace.processes;
    listened |= trace.listened;
    made_queue_pair |= trace.made_queue_pair;
    used_datagrams |= trace.used_datagrams;
  }
};

struct Evidence {
  std::vector<End> ends;  // each has a role
  std::vector<Listener> listeners;
  Gaps gaps;
  std::vector<RdsEvent> rds;
  std::vector<ProgramNote> notes;  // that name no connection; one of a kind for each process
  // Of RoCE and InfiniBand, whose two ends a capture's reader has to pair by their packets.
  std::vector<Connection> paired;
  std::vector<std::shared_ptr<TracedQueuePair>> queue_pairs;
  // Those that have failed verbs or asynchronous errors, and will have no more.
  std::vector<std::shared_ptr<const Process>> troubled;
  Usage usage;
};

// A reader calls it now and then, with the bytes of input that it has got through since last time.
using ProgressSink = std::function<void(std::uint64_t bytes)>;

}  // namespace iwarp::tools
