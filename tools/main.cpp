// The command line. CLI11 is slow to compile, so only this file and rds/request.cpp see it.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "tools/bench/bench.hpp"
#include "tools/common/errors.hpp"
#include "tools/demo/demo.hpp"
#include "tools/explain/explain.hpp"
#include "tools/inventory/commands.hpp"
#include "tools/probe/probe.hpp"
#include "tools/rds/launch.hpp"
#include "tools/run/run.hpp"
#include "tools/states/states.hpp"
#include "tools/status/commands.hpp"
#include "tools/trace/trace.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

// CLI11 would show a negating flag as "--no-crc{false}".
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_option_name(const CLI::Option* option, bool positional) const override {
    const std::string name = Formatter::make_option_name(option, positional);
    return name.substr(0, name.find('{'));
  }
};

std::string with_variable(const std::string& help, const char* variable) {
  return help + " [" + variable + "]";
}

// The last mention of an option counts, so that a wrapper's choice can be overridden.
void add_device_option(CLI::App& command, const connect::OptionSpec& spec, RunRequest& request) {
  const std::string name = spec.flag;
  const std::string help = with_variable(spec.help, spec.variable);
  const auto set = [&request, &spec](const std::string& value) {
    std::string& kept = request.device_options[&spec];
    kept = spec.separator != nullptr && !kept.empty() ? kept + spec.separator + value : value;
  };
  CLI::Option* option = spec.value_name != nullptr
                            ? command.add_option_function<std::string>("--" + name, set, help)
                                  ->type_name(spec.value_name)
                            : command.add_flag_function(
                                  "--" + name + ",!--no-" + name,
                                  [set](std::int64_t sense) { set(sense > 0 ? "1" : "0"); }, help);
  option->group("Device")->take_last()->trigger_on_parse(spec.separator != nullptr);
}

std::string example(const std::string& words) { return "Example:\n  iwarp " + words; }

// `program` is filled in by dispatch(). `usage` is the command line up to the "--".
void take_program(CLI::App& command, const std::string& usage, const Arguments& program,
                  const std::function<void()>& start) {
  command.footer("The program and its arguments come last: " + usage +
                 " [OPTIONS] -- PROGRAM...\n\n" + command.get_footer());
  command.allow_extras();
  command.callback([&command, &program, usage, start] {
    const Arguments strays = command.remaining();
    if (!strays.empty() && strays[0].starts_with('-')) throw CLI::ExtrasError{{strays[0]}};
    if (!strays.empty() || program.empty()) {
      throw std::invalid_argument{"the program goes after --, as in: " + usage + " -- rping -s"};
    }
    start();
  });
}

void add_run(CLI::App& app, RunRequest& request, int& exit_code) {
  CLI::App* command = app.add_subcommand("run", "Run a program on the software device iwarp0");
  command->footer(example("run --trace pings -- rping -c -a 127.0.0.1 -C 3"));
  command
      ->add_option_function<std::string>(
          "--trace", [&](const std::string& directory) { request.trace_directory = directory; },
          with_variable("Record the program and its children with LTTng", kTraceVariable))
      ->type_name("DIR");
  command->add_flag("--trace-messages", request.trace_messages,
                    with_variable("Record every post and completion too", kTraceMessagesVariable));
  for (const connect::OptionSpec& spec : connect::option_table()) {
    add_device_option(*command, spec, request);
  }
  take_program(*command, "iwarp run", request.program, [&] { exit_code = run(request); });
}

void add_trace(CLI::App& app, TraceRequest& request, int& exit_code) {
  CLI::App* command = app.add_subcommand("trace", "Record a program on the system's RDMA devices");
  command->footer(example("trace --output pings -- rping -c -a 192.0.2.1 -C 3"));
  command->add_option("--output", request.directory, "Where to keep the trace")
      ->type_name("DIR")
      ->required();
  command->add_flag("--messages", request.messages, "Record every post and completion too");
  take_program(*command, "iwarp trace --output DIR", request.program,
               [&] { exit_code = trace_program(request); });
}

void add_explain(CLI::App& app, ExplainRequest& request, int& exit_code) {
  CLI::App* command =
      app.add_subcommand("explain", "Say what became of each connection, and why it failed");
  command->footer(example("explain --outcome failed pings capture.pcap"));
  const auto add = [command](const char* name, const char* value_name,
                             std::optional<std::string>& value, const char* help) {
    const auto set = [&value](const std::string& text) { value = text; };
    return command->add_option_function<std::string>(name, set, help)->type_name(value_name);
  };
  CLI::Option* paths =
      command
          ->add_option("PATH", request.paths,
                       "Directories with LTTng traces, pcap or pcapng files, or - for stdin")
          ->type_name("");
  command->add_flag("--json", request.json, "Print JSON");
  CLI::Option* html = add("--html", "FILE", request.html, "Also write the report as one web page");
  CLI::Option* connection =
      add("--connection", "N", request.connection, "Only connection #N, with its steps");
  add("--address", "IP[:PORT]", request.address, "Only those with this address at either end");
  add("--port", "PORT", request.port, "Only those with this port, even if they are plain TCP");
  command->add_option("--outcome", request.outcomes, "Only those with these outcomes, or: failed")
      ->type_name("LIST")
      ->allow_extra_args(false);
  command->add_option("--allow", request.allowed, "Do not exit with 1 for these causes")
      ->type_name("LIST")
      ->allow_extra_args(false);
  add("--follow", "URL", request.follow, "Watch an LTTng live session: net://RELAY/host/HOST/NAME")
      ->excludes(paths, html, connection);
  command->callback([&] {
    if (!request.follow && request.paths.empty()) throw CLI::RequiredError{"PATH"};
    exit_code = explain(request);
  });
}

void add_status_and_fault(CLI::App& app, live::Request& request, int& exit_code) {
  const auto is_pid = CLI::Range(1, INT32_MAX).description("");
  CLI::App* status = app.add_subcommand(
      "status", "Show what running programs are doing, and why they have stalled");
  status->footer(example("status --json 4711"));
  status->add_option("PID", request.processes, "Only these processes")
      ->type_name("")
      ->check(is_pid);
  status->add_flag("--json", request.json, "Print JSON");
  status->callback([&] { exit_code = live::show_status(request); });

  CLI::App* fault = app.add_subcommand("fault", "Inject a fault into a running program");
  fault->footer(example("fault 4711 reset port 7174"));
  fault->add_option("PID", request.target, "The process")->type_name("")->check(is_pid)->required();
  fault
      ->add_option("SPEC", request.spec_words,
                   "As for run --fault; it acts at once unless it says when")
      ->type_name("")
      ->required();
  fault->callback([&] { exit_code = live::inject_fault(request); });

  for (CLI::App* command : {status, fault}) {
    command
        ->add_option("--timeout-ms", request.timeout_ms,
                     "How long a program may take to answer (default " +
                         std::to_string(request.timeout_ms) + ")")
        ->type_name("N")
        ->check(CLI::Range(1, 3'600'000).description(""));
  }
}

void add_probe(CLI::App& app, probe::Request& request, int& exit_code) {
  CLI::App* command = app.add_subcommand(
      "probe", "Say what an iWARP listener supports, and where it departs from the RFCs");
  command->footer(example("probe 127.0.0.1:7174"));
  command
      ->add_option("ADDRESS", request.address, "HOST:PORT, with a name, an IPv4 address or [IPv6]")
      ->type_name("")
      ->required();
  command->add_flag("--json", request.json, "Print JSON");
  command->add_flag("--malformed", request.settings.malformed,
                    "Also send traffic that breaks the RFCs, which may crash the listener");
  command
      ->add_option_function<int>(
          "--timeout-ms", [&](int ms) { request.settings.timeout = std::chrono::milliseconds{ms}; },
          "How long each wait for the listener may take (default " +
              std::to_string(request.settings.timeout.count()) + ")")
      ->type_name("N")
      ->check(CLI::Range(1, 3'600'000).description(""));
  command->callback([&] { exit_code = probe::run(request); });
}

void add_bench(CLI::App& app, bench::Request& request, int& exit_code) {
  CLI::App* command = app.add_subcommand("bench", "Measure against raw TCP, UCX and libfabric");
  command->footer(example("bench --only send-lat,connect --rounds 9"));
  command->add_flag("--json", request.json, "Print JSON");
  command->add_option("--only", request.only, "Only these rows, such as send-lat,connect")
      ->type_name("LIST")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      ->add_option("--rounds", request.rounds,
                   "How often to take each figure (default " + std::to_string(request.rounds) + ")")
      ->type_name("N")
      ->check(CLI::Range(1, 1000).description(""));
  command->callback([&] { exit_code = bench::run(request); });
}

void add_inventory(CLI::App& app, inventory::Request& request, int& exit_code) {
  CLI::App* parent = app.add_subcommand(
      "inventory", "Record what the ports should be, and report every way in which they differ");
  parent->footer(example("inventory create good.dat\n  iwarp inventory validate good.dat"));
  parent->require_subcommand(0, 1);
  parent->callback([parent] {
    if (!parent->get_subcommands().empty()) return;
    throw CLI::RequiredError{"One of create, show, validate, diff and check"};
  });

  const auto add = [&](const std::string& name, const char* help, const char* words, auto act) {
    CLI::App* command = parent->add_subcommand(name, help);
    command->footer(example("inventory " + name + " " + words));
    command->add_flag("--json", request.json, "Print JSON");
    command->callback([&request, &exit_code, act] { exit_code = act(request); });
    return command;
  };
  const auto add_file = [](CLI::App* command, const char* name, std::string& file,
                           const char* help) {
    command->add_option(name, file, help)->type_name("")->required();
  };
  CLI::App* create = add("create", "Record the local RDMA devices, or a fabric",
                         "--fabric good.dat", inventory::create);
  CLI::App* show = add("show", "Print an inventory as a table", "good.dat", inventory::show);
  CLI::App* validate = add("validate", "Check the local RDMA devices, or a fabric, against a file",
                           "--fabric --ignore paths good.dat", inventory::validate);
  CLI::App* diff = add("diff", "Compare two inventories or listings",
                       "--ignore lid monday.dat tuesday.dat", inventory::diff);
  CLI::App* check = add("check", "Point out the links that are slower than they could be",
                        "--fabric", inventory::check);
  add_file(create, "FILE", request.file, "Where to write it; replaced only when complete");
  add_file(show, "FILE", request.file, "An inventory, or the output of ibnetdiscover");
  add_file(validate, "FILE", request.file, "What is expected");
  add_file(diff, "OLD", request.file, "What is expected");
  add_file(diff, "NEW", request.new_file, "What is checked against it");

  for (CLI::App* command : {create, validate, check}) {
    CLI::Option* fabric = command->add_flag("--fabric", request.fabric,
                                            "The whole InfiniBand subnet, not the local devices");
    command->add_option("--device", request.device, "Reach the fabric through this device")
        ->type_name("NAME")
        ->needs(fabric);
    command->add_option("--port", request.port, "Reach the fabric through this port")
        ->type_name("N")
        ->check(CLI::Range(1, 254).description(""))
        ->needs(fabric);
  }
  check->add_option("FILE", request.file, "An inventory, or the output of ibnetdiscover")
      ->type_name("")
      ->excludes("--fabric");
  create->add_option("--from", request.from, "Convert this output of ibnetdiscover instead")
      ->type_name("FILE")
      ->excludes("--fabric");
  create->add_flag("--paths", request.paths, "Also record the path between every two nodes")
      ->needs("--fabric");
  for (CLI::App* command : {validate, diff}) {
    command
        ->add_option("--ignore", request.ignored,
                     "Leave out these fields, kinds of record, or counters")
        ->type_name("LIST")
        ->delimiter(',')
        ->allow_extra_args(false);
    command->add_flag("--volatile", request.with_volatile,
                      "Also compare the fields that change on a healthy fabric");
  }
}

void add_demo(CLI::App& app, std::string& output, int& exit_code) {
  CLI::App* command = app.add_subcommand("demo", "Make, trace and explain four connections");
  command->footer(example("demo --output demo"));
  command->add_option("--output", output, "Where to keep the trace and the report")
      ->type_name("DIR");
  command->callback([&] { exit_code = demo(output); });
}

void add_states(CLI::App& app) {
  CLI::App* command = app.add_subcommand("states", "Print the connection manager's table");
  command->footer(example("states --dot | dot -Tsvg >states.svg"));
  const CLI::Option* dot = command->add_flag("--dot")->description("Print a Graphviz diagram");
  command->callback(
      [dot] { std::fputs((*dot ? states_as_dot() : states_as_text()).c_str(), stdout); });
}

int dispatch(int argc, char** argv) {
  CLI::App app{"iWARP RDMA in user space, traced with LTTng", "iwarp"};
  app.formatter(std::make_shared<HelpFormatter>());
  app.set_version_flag("--version", "iwarp " IWARP_VERSION);
  app.require_subcommand(0, 1);
  app.footer(example("demo\n  iwarp run --help"));

  int exit_code = kExitOk;
  RunRequest run_request;
  TraceRequest trace_request;
  ExplainRequest explain_request;
  live::Request live_request;
  probe::Request probe_request;
  bench::Request bench_request;
  inventory::Request inventory_request;
  std::string demo_output;
  add_run(app, run_request, exit_code);
  add_trace(app, trace_request, exit_code);
  add_explain(app, explain_request, exit_code);
  add_status_and_fault(app, live_request, exit_code);
  add_probe(app, probe_request, exit_code);
  add_bench(app, bench_request, exit_code);
  add_inventory(app, inventory_request, exit_code);
  app.add_subcommand("rds", "Reliable datagrams: ping, stress and info");  // parses for itself
  add_demo(app, demo_output, exit_code);
  add_states(app);

  // What follows "--" is the program's. CLI11 would look for subcommands and [lists] in it.
  char** const end = argv + argc;
  const std::string command = argc > 1 ? argv[1] : "";
  if (command == "rds") return rds::launch_helper({argv + 2, end});
  char** const dashes =
      command == "run" || command == "trace" ? std::find(argv, end, std::string{"--"}) : end;
  if (dashes != end) trace_request.program = run_request.program = Arguments(dashes + 1, end);

  try {
    app.parse(static_cast<int>(dashes - argv), argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError{"A command"};
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument{std::string{error.what()} + " (see --help)"};
  }
  return exit_code;
}

}  // namespace
}  // namespace iwarp::tools

int main(int argc, char** argv) {
  using namespace iwarp::tools;
  try {
    const int exit_code = dispatch(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      iwarp::throw_error(errno, "cannot write the results");
    }
    return exit_code;
  } catch (const std::exception& error) {
    say(error.what());
    return kExitCouldNotWork;
  }
}
