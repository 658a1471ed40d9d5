// What the events of a trace say about their process as a whole.
#pragma once

#include <cstdint>
#include <optional>

#include "tools/explain/evidence/process.hpp"
#include "tools/explain/traces/event.hpp"

namespace iwarp::tools {

class ProcessFollower {
 public:
  void add(Process& process, const Event& event);

 private:
  // From the least trusted to the most.
  enum class NameSource : std::uint8_t { none, other_thread, command_line, first_thread };

  // A refusal that the software device has just recorded, for which the verb is about to fail.
  struct Refusal {
    std::optional<std::int64_t> thread;
    bool is_unsupported = false;
  };

  void follow_name(Process& process, const Event& event);
  void follow_verbs(Process& process, const Event& event);

  NameSource name_source_ = NameSource::none;
  std::optional<Refusal> refusal_;
};

}  // namespace iwarp::tools
