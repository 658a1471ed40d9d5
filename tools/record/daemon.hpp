// A private lttng-sessiond, known only to programs that are given its LTTNG_HOME.
#pragma once

#include <filesystem>
#include <optional>

#include "tools/common/child.hpp"

namespace iwarp::tools {

class SessionDaemon {
 public:
  // Returns when the daemon takes commands, with liblttng-ctl pointed at it.
  SessionDaemon();
  // Returns when the daemon and its own children are gone.
  ~SessionDaemon();
  SessionDaemon(const SessionDaemon&) = delete;
  SessionDaemon& operator=(const SessionDaemon&) = delete;

  const std::filesystem::path& home() const { return home_; }
  // Lets any user's programs be recorded. Commands are still taken from this user alone.
  void admit_other_users() const;
  // With its children. A call of liblttng-ctl that waits for them then fails.
  void kill() const;

 private:
  void start();
  void stop();

  std::filesystem::path home_;
  std::optional<Child> process_;
};

}  // namespace iwarp::tools
