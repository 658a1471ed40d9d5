// LTTng daemons of a test's own.
#pragma once

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "tests/support/ports.hpp"
#include "tests/tools/helpers.hpp"
#include "tools/explain/analysis.hpp"

namespace iwarp::test {

// An ordinary user with a session daemon. What goes wrong is thrown.
class TracedUser {
 public:
  // `enter` is put before every command, to run it in other namespaces.
  explicit TracedUser(Arguments enter = {});

  const Account& account() const { return account_; }
  Command command(const Arguments& arguments) const;
  Command on_iwarp0(const Arguments& program, const Arguments& options = {}) const;
  void lttng(const Arguments& arguments) const;
  // Starts the current session, with what `iwarp run --trace` would record. `channel` has options
  // for `lttng enable-channel`.
  void start_tracing(const Arguments& channel = {}) const;
  // One connection on loopback, to its end.
  void play_rping(std::uint16_t port, const Arguments& server_options = {}) const;

 private:
  Result try_lttng(const Arguments& arguments) const;

  Arguments enter_;
  Account account_ = Account::ordinary();
  Process daemon_{command({"lttng-sessiond", "--no-kernel"})};
};

// rping's two sides, connected until they are ended.
class OpenRping {
 public:
  OpenRping(const TracedUser& user, std::uint16_t port);
  void kill_client();

 private:
  Process server_;
  std::optional<Process> client_;
};

class Relay {
 public:
  // Viewers are served on the host's own loopback address.
  Relay(const TracedUser& host, std::string address);

  std::string url() const;
  std::string live_url(const std::string& session) const;
  const std::filesystem::path& output() const { return output_; }
  // Plays a first connection. libbabeltrace2 2.0.4 crashes if it meets a stream while the relay has
  // only part of the metadata.
  void await_metadata(const TracedUser& traced) const;
  void kill() const { daemon_.send(SIGKILL); }

 private:
  std::string address_;
  std::filesystem::path output_;
  std::uint16_t control_port_ = free_port();
  std::uint16_t data_port_ = free_port();
  std::uint16_t live_port_ = free_port();
  Process daemon_;
};

// "closed", or "closed at one end" if the other is missing.
Arguments outcomes_of(const tools::Report& report);
Arguments states_of(const tools::End& end);

}  // namespace iwarp::test
