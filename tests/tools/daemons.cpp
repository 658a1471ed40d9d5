#include "tests/tools/daemons.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <stdexcept>
#include <utility>

namespace iwarp::test {
namespace {

void require(bool condition, const std::string& otherwise) {
  if (!condition) throw std::runtime_error{otherwise};
}

std::string endless_rping(const char* role, std::uint16_t port) {
  return fmt::format("rping {} -S 60000 -a 127.0.0.1 -p {}", role, port);
}

}  // namespace

TracedUser::TracedUser(Arguments enter) : enter_{std::move(enter)} {
  const bool answers = wait_until([&] { return try_lttng({"list"}).succeeded(); });
  require(answers, daemon_.err());
}

Command TracedUser::command(const Arguments& arguments) const {
  Command command = account_.command(arguments);
  command.arguments = enter_ + command.arguments;
  return command;
}

Command TracedUser::on_iwarp0(const Arguments& program, const Arguments& options) const {
  return command(Arguments{account_.built("bin/iwarp"), "run"} + options + Arguments{"--"} +
                 program);
}

// With the real tracing group, its members would reach the system's daemon.
Result TracedUser::try_lttng(const Arguments& arguments) const {
  return run(command(Arguments{"lttng", "--no-sessiond", "--group=none"} + arguments));
}

void TracedUser::lttng(const Arguments& arguments) const {
  const Result result = try_lttng(arguments);
  require(result.succeeded(), "lttng " + arguments.front() + ": " + result.err);
}

void TracedUser::start_tracing(const Arguments& channel) const {
  lttng(Arguments{"enable-channel", "-u", "iwarp"} + channel);
  lttng({"enable-event", "-u", "--channel=iwarp", "--loglevel=INFO", "iwarp_*"});
  lttng({"add-context", "-u", "--type=vpid", "--type=vtid", "--type=procname"});
  lttng({"start"});
}

void TracedUser::play_rping(std::uint16_t port, const Arguments& server_options) const {
  Process server{on_iwarp0(rping("-s", port), server_options)};
  require(wait_until_listening(port), "rping does not listen");
  const Result client = run(on_iwarp0(rping("-c", port)));
  require(client.succeeded() && server.wait().succeeded(), client.err);
}

OpenRping::OpenRping(const TracedUser& user, std::uint16_t port)
    : server_{user.on_iwarp0({"sh", "-c", "exec " + endless_rping("-s", port)})} {
  require(wait_until_listening(port), "rping does not listen");
  // It falls idle when the pipe is full of the data that it prints.
  client_.emplace(user.on_iwarp0(
      {"sh", "-c", endless_rping("-c", port) + " -v | { head -c 1; exec sleep 600; }"}));
  require(wait_until([&] { return !client_->out().empty(); }), "rping does not ping");
}

void OpenRping::kill_client() {
  client_.reset();
  require(!server_.wait().timed_out, "rping's server goes on");
}

Relay::Relay(const TracedUser& host, std::string address)
    : address_{std::move(address)},
      output_{host.account().home() / "relayed"},
      daemon_{host.command({"lttng-relayd", "--output", output_,
                            fmt::format("--control-port=tcp://{}:{}", address_, control_port_),
                            fmt::format("--data-port=tcp://{}:{}", address_, data_port_),
                            fmt::format("--live-port=tcp://127.0.0.1:{}", live_port_)})} {
  for (const std::uint16_t port : {control_port_, data_port_, live_port_}) {
    const bool listens = wait_until_listening(port, daemon_.pid());
    require(listens, daemon_.err());
  }
}

void Relay::await_metadata(const TracedUser& traced) const {
  traced.play_rping(free_port());
  const auto describes_events = [](const std::filesystem::path& file) {
    return file.filename() == "metadata" && read_file(file).find("event {") != std::string::npos;
  };
  const bool has_come = wait_until([&] {
    return std::ranges::any_of(std::filesystem::recursive_directory_iterator{output_},
                               describes_events);
  });
  require(has_come, "the relay has no metadata");
}

std::string Relay::url() const {
  return fmt::format("net://{}:{}:{}", address_, control_port_, data_port_);
}

std::string Relay::live_url(const std::string& session) const {
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), HOST_NAME_MAX);
  return fmt::format("net://127.0.0.1:{}/host/{}/{}", live_port_, host.data(), session);
}

Arguments outcomes_of(const tools::Report& report) {
  Arguments outcomes;
  for (const tools::Connection& connection : report.connections) {
    outcomes.push_back(connection.diagnosis.outcome +
                       (connection.ends().size() == 1 ? " at one end" : ""));
  }
  return outcomes;
}

Arguments states_of(const tools::End& end) {
  Arguments states;
  for (const tools::Visit& visit : end.visits) states.emplace_back(visit.state.name());
  return states;
}

}  // namespace iwarp::test
