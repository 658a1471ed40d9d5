// What a trace shows of a process and its listeners, apart from their connections.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace iwarp::tools {

// Since the epoch, by the clock of the machine that recorded it.
using Timestamp = std::chrono::nanoseconds;

struct FailedCall {
  Timestamp time{};
  std::string call;
  int error = 0;
};

// A blocking call that has not returned.
struct Wait {
  Timestamp since{};
  std::string call;
  std::uint64_t node = 0;
};

// An asynchronous event that names no queue pair, and may concern any.
struct DeviceFailure {
  Timestamp time{};
  std::string event;
};

// A verb that failed, or a feature that the software device lacks.
struct FailedVerb {
  Timestamp time{};
  std::string verb;  // empty if only the feature is known
  int error = 0;
  std::string reason;  // the software device's, or empty
  // When the process next made a queue pair, listened or connected. Programs probe for features.
  std::optional<Timestamp> passed_at;

  // "ibv_create_qp failed with EINVAL (Invalid argument): a queue holds at most 16384 requests"
  std::string text() const;
};

struct Process {
  std::optional<std::int64_t> id;  // there only if the session added the vpid context
  std::string name;
  std::optional<Timestamp> exited_at;  // a process that is killed does not say so
  Timestamp last_seen{};
  std::map<std::int64_t, std::vector<Wait>> waits;  // by thread, the innermost last
  std::vector<DeviceFailure> device_failures;
  std::vector<FailedVerb> failed_verbs;  // in order of time
  std::optional<int> exit_status;
  // Its session recorded exits, waits and acknowledgements, so that a missing one means something.
  bool fully_traced = false;

  // Such as "rping[4242]", or empty.
  std::string label() const { return id ? name + '[' + std::to_string(*id) + ']' : ""; }
};

// What the software device said of something that a program did, or what a verb came to.
struct ProgramNote {
  std::shared_ptr<const Process> process;
  Timestamp time{};
  std::string kind;
  std::string text;
  bool failed = false;
  std::string_view cause = "adapter_rule";  // if it failed
  bool allowed = false;                     // by --allow

  bool fails_the_job() const { return failed && !allowed; }
};

struct Listener {
  std::string address;
  std::string clock;
  std::shared_ptr<const Process> process;
  Timestamp opened_at{};
  std::optional<Timestamp> closed_at;

  // A time in which it took no connections: its backlog was full, or accept() failed.
  struct Pause {
    Timestamp from{};
    std::optional<Timestamp> until;
    int error = 0;
  };
  std::vector<Pause> pauses;
  std::uint32_t backlog = 0;
};

}  // namespace iwarp::tools
