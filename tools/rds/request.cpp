// CLI11 is slow to compile, so of this folder only this file sees it.
#include "tools/rds/request.hpp"

#include <CLI/CLI.hpp>
#include <stdexcept>
#include <vector>

#include "tools/rds/quantities.hpp"

namespace iwarp::tools::rds {
namespace {

// An option whose text `read` turns into the value, or refuses with std::invalid_argument.
template <typename Value, typename Reader>
CLI::Option* add_value(CLI::App& command, const std::string& names, const char* value_name,
                       Value& value, Reader read, const std::string& help) {
  const auto set = [&value, read, flag = names.substr(names.find("--"))](const std::string& text) {
    try {
      value = read(text);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument{flag + ' ' + text + ": " + error.what()};
    }
  };
  return command.add_option_function<std::string>(names, set, help)->type_name(value_name);
}

std::string as_it_is(const std::string& text) { return text; }

auto count_up_to(std::uint64_t most) {
  return [most](const std::string& text) { return read_count(text, most); };
}

Duration read_positive_time(const std::string& text) {
  const Duration time = read_time(text);
  if (time == Duration::zero()) throw std::invalid_argument{"expected a time above 0"};
  return time;
}

void add_device_options(CLI::App& command, Request& request) {
  command.add_flag("--hardware", request.hardware, "Use the system's RDMA devices, not iwarp0");
  add_value(command, "--trace", "DIR", request.trace_directory, as_it_is,
            "Record with LTTng, for iwarp explain [IWARP_TRACE]");
}

void add_ping(CLI::App& app, Request& request, PingRequest& ping) {
  CLI::App& command = *app.add_subcommand("ping", "Time the answers of a node");
  command.add_option("NODE", ping.peer, "HOST or HOST:PORT; the TCP port is 18634 unless given")
      ->type_name("")
      ->required();
  add_value(command, "-c,--count", "N", ping.count, count_up_to(kMaxMessages),
            "Stop after so many (default: at Ctrl-C)");
  add_value(command, "-i,--interval", "TIME", ping.interval, read_time,
            "Between pings: seconds, or such as 20msec (default 1)");
  add_value(command, "-W,--timeout", "TIME", ping.timeout, read_positive_time,
            "How long to wait for each answer (default 5)");
  add_value(command, "-I,--local", "HOST[:PORT]", ping.local, as_it_is,
            "This node's address (default: the route's)");
  add_device_options(command, request);
  command.footer(
      "Example:\n  iwarp rds stress &    # any node answers\n"
      "  iwarp rds ping -c 3 127.0.0.1");
  command.callback([&] { request.work = ping; });
}

// Returns the options, which are the active side's to give.
std::vector<const CLI::Option*> add_load_options(CLI::App& command, StressRequest& stress) {
  Plan& plan = stress.plan;
  const std::vector<CLI::Option*> options{
      add_value(command, "-T,--seconds", "TIME", stress.duration, read_positive_time,
                "Stop after this long (default: at Ctrl-C)"),
      add_value(command, "-n,--messages", "N", plan.messages, count_up_to(kMaxMessages),
                "Stop after so many requests and answers in all"),
      add_value(command, "-t,--tasks", "N", plan.tasks, count_up_to(kMaxTasks),
                "Threads at each node, each with a port (default 1)"),
      add_value(command, "-d,--depth", "N", plan.depth, count_up_to(kMaxDepth),
                "Unanswered requests to each remote task (default 8)"),
      add_value(command, "-q,--request-bytes", "SIZES", plan.request_sizes, read_sizes,
                "A size, or a range such as 8-1M (default 1024)"),
      add_value(command, "-a,--answer-bytes", "SIZES", plan.answer_sizes, read_sizes,
                "The same for answers (default 256)"),
      command.add_flag("-o,--one-way", plan.one_way, "Only the active side sends requests"),
      command.add_flag("-v,--verify", plan.verify, "Check every byte, not just numbers and sizes")};
  for (CLI::Option* option : options) option->group("Load, chosen by the active side");
  return {options.begin(), options.end()};
}

void add_stress(CLI::App& app, Request& request, StressRequest& stress) {
  CLI::App& command =
      *app.add_subcommand("stress", "Load two nodes, and check that every message arrives");
  CLI::Option* self = command.add_flag("--self", stress.self, "Run both nodes in this process");
  add_value(command, "-s,--peer", "HOST[:PORT]", stress.peer, as_it_is,
            "Be the active side, towards this passive one")
      ->excludes(self);
  add_value(command, "-r,--local", "HOST[:PORT]", stress.local, as_it_is,
            "This node's address (passive: 127.0.0.1:18634)");
  add_value(command, "--timeout", "TIME", stress.timeout, read_positive_time,
            "Give up when nothing arrives for so long (default 30)");
  command.add_flag("-z,--summary", stress.summary_only, "Print no line for each second");
  command.add_flag("--json", stress.json, "Print JSON");
  add_device_options(command, request);
  command.footer(
      "Examples:\n  iwarp rds stress --self --seconds 3 --verify\n"
      "  iwarp rds stress -r 192.0.2.1                       # passive\n"
      "  iwarp rds stress -s 192.0.2.1 -n 100000 -q 8-1M -v  # active");
  command.callback([&, load = add_load_options(command, stress)] {
    for (const CLI::Option* option : load) {
      if (stress.self || stress.peer || option->empty()) continue;
      throw std::invalid_argument{option->get_name() +
                                  " is for the active side: add --self or --peer HOST"};
    }
    request.work = stress;
  });
}

void add_info(CLI::App& app, Request& request, InfoRequest& info) {
  CLI::App& command = *app.add_subcommand("info", "Show what your running nodes are doing");
  const auto set_node = [&](const std::string& text) { info.node = text; };
  command.add_option_function<std::string>("NODE", set_node, "Only this node: HOST or HOST:PORT")
      ->type_name("");
  const auto add_table = [&](const char* names, Table table, const char* help) {
    command.add_flag_callback(
               names, [&info, table] { info.tables.insert(table); }, help)
        ->group("Tables (default: all)");
  };
  command.add_flag("--json", info.json, "Print JSON");
  add_table("-c,--counters", Table::counters, "Counters");
  add_table("-k,--sockets", Table::sockets, "Bound ports");
  add_table("-n,--connections", Table::connections, "Peers");
  add_table("-s,--send-queue", Table::send_queue, "Messages that are not yet sent");
  add_table("-t,--retransmit-queue", Table::retransmit_queue, "Those not yet acknowledged");
  add_table("-r,--receive-queue", Table::receive_queue, "Those not yet read");
  command.footer("Example:\n  iwarp rds info -n -k 127.0.0.1:18634");
  command.callback([&] { request.work = info; });
}

}  // namespace

std::optional<Request> parse_request(const Arguments& words) {
  CLI::App app{"Reliable datagrams (RDS) over RDMA connections", "iwarp rds"};
  app.require_subcommand(0, 1);
  Request request;
  PingRequest ping;
  StressRequest stress;
  InfoRequest info;
  add_ping(app, request, ping);
  add_stress(app, request, stress);
  add_info(app, request, info);
  app.footer("Example:\n  iwarp rds stress --self --seconds 3 --verify");

  try {
    app.parse(Arguments{words.rbegin(), words.rend()});
    if (app.get_subcommands().empty()) throw CLI::RequiredError{"One of ping, stress and info"};
  } catch (const CLI::Success& help) {
    app.exit(help);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument{std::string{error.what()} + " (see --help)"};
  }
  return request;
}

}  // namespace iwarp::tools::rds
