// A trial is one run of a server and its client, and the readings that it yields.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tools/bench/outputs.hpp"
#include "tools/bench/rig.hpp"

namespace iwarp::tools::bench {

struct Prerequisite {
  std::string program;
  std::string package;
};

struct Trial {
  std::function<Readings(Rig&)> take;
  std::vector<Prerequisite> prerequisites;
  std::uint64_t descriptors = 0;  // that one process needs
  bool is_rival = false;          // and so may be missing
};

// What this machine lacks for it, as a phrase.
std::optional<std::string> obstacle_to(const Trial& trial);

// Under `iwarp run --trace`. The trial fails if the traces lost events, or hold too few.
struct Traced {
  bool messages = false;
  std::uint64_t least_events = 1;  // of both ends together
};

// What carries the messages between the two processes.
enum class Carrier : std::uint8_t { tcp, shared_memory };

// Ours. Those that take no carrier use TCP.
Trial perftest_latency(const std::string& program, int size, int count,
                       const Arguments& options = {}, std::optional<Traced> traced = {},
                       Carrier carrier = Carrier::tcp);
Trial perftest_bandwidth(const std::string& program, int size, int count,
                         Carrier carrier = Carrier::tcp);
Trial rdma_peer(const std::string& work, int count, std::optional<Traced> traced = {},
                Carrier carrier = Carrier::tcp);
Trial rdma_crowd_peer(int connections);
Trial rds_peer(const std::string& work, int count);
// Of a program that uses no RDMA.
Trial process_starts(std::optional<Traced> traced = {});
// Of a capture in which each queue pair makes this many Writes.
Trial explain_capture(int writes);
// The floors.
Trial tcp_peer(const std::string& work, int count);
Trial memory_limit(const std::string& work, int count);
// The rivals.
Trial ucx_perftest(const std::string& test, int size, int count, Carrier carrier = Carrier::tcp);
Trial fi_pingpong(int size, int count);
Trial tshark(int writes);

}  // namespace iwarp::tools::bench
