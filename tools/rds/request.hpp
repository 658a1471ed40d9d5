// What the command line of `iwarp rds` says. The command reads it to set up the device and the
// recording, and its helper reads it again to do the work.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <variant>

#include "tools/common/child.hpp"
#include "tools/rds/stress/plan.hpp"

namespace iwarp::tools::rds {

using Duration = std::chrono::nanoseconds;

struct PingRequest {
  std::string peer;
  std::optional<std::string> local;
  std::optional<std::uint64_t> count;
  Duration interval = std::chrono::seconds{1};
  Duration timeout = std::chrono::seconds{5};
};

// With neither `self` nor a peer, this is the passive side.
struct StressRequest {
  bool self = false;
  std::optional<std::string> peer;
  std::optional<std::string> local;
  Plan plan;
  std::optional<Duration> duration;
  Duration timeout = std::chrono::seconds{30};
  bool summary_only = false;
  bool json = false;
};

enum class Table { counters, sockets, connections, send_queue, retransmit_queue, receive_queue };

struct InfoRequest {
  std::optional<std::string> node;
  std::set<Table> tables;  // all of them if empty
  bool json = false;

  bool wants(Table table) const { return tables.empty() || tables.contains(table); }
};

struct Request {
  std::variant<PingRequest, StressRequest, InfoRequest> work;
  bool hardware = false;
  std::optional<std::string> trace_directory;
};

// `words` follow "iwarp rds". Returns nothing once it has printed the help that they ask for.
// Throws std::invalid_argument.
std::optional<Request> parse_request(const Arguments& words);

}  // namespace iwarp::tools::rds
