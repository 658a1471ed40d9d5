// What a trace shows of RDS nodes, and what is concluded from it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "tools/explain/evidence/process.hpp"

namespace iwarp::tools {

// An event of the provider iwarp_rds, with the fields that trace/rds_provider.hpp describes.
struct RdsEvent {
  struct Connecting {};
  struct Up {
    std::uint64_t reconnects = 0;
    std::uint64_t resent = 0;
  };
  struct Down {
    std::string state;
    std::string kind;
    std::string cause;
    int number = 0;
    int status = 0;
  };
  struct Reject {
    std::string reason;
  };
  struct Restart {
    std::uint64_t in_doubt = 0;
  };
  struct Abandoned {
    std::uint64_t messages = 0;
  };
  struct Clamp {
    std::string device;
    std::string tunable;
    std::uint64_t wanted = 0;
    std::uint64_t granted = 0;
  };
  struct DeviceEvent {
    std::string device;
    std::string name;
  };
  struct ListenFailure {
    int error = 0;
  };
  struct Congestion {
    std::uint64_t port = 0;
  };
  using What = std::variant<Connecting, Up, Down, Reject, Restart, Abandoned, Clamp, DeviceEvent,
                            ListenFailure, Congestion>;

  Timestamp time{};
  std::string clock;
  std::shared_ptr<const Process> process;
  std::string node;
  std::string peer;
  std::string local;  // of the RDMA connection
  std::string remote;
  What what;
};

// A connection to a peer that broke, or an attempt that came to nothing.
struct RdsFailure {
  Timestamp time{};
  RdsEvent::Down down;
  std::string summary;                             // what RDS saw, without a capital or a full stop
  std::optional<std::size_t> connection;           // its place in the report, from 1
  std::optional<std::chrono::nanoseconds> outage;  // until the peer was up again

  bool was_up() const { return down.state == "up"; }
};

// As one node saw it.
struct RdsPeer {
  std::string address;
  std::string state;  // at the end of the input: up, connecting, down or closed
  std::uint64_t reconnects = 0;
  std::uint64_t resent = 0;
  std::uint64_t lost_races = 0;
  std::uint64_t restarts = 0;
  std::uint64_t in_doubt = 0;
  std::uint64_t abandoned = 0;
  std::vector<RdsFailure> failures;
  std::vector<std::size_t> connections;  // all that were made for it
};

struct RdsNode {
  std::string address;
  std::string program;  // such as "iwarp-rds[4242]", or empty
  std::vector<RdsPeer> peers;
  std::vector<std::string> notes;
};

}  // namespace iwarp::tools
