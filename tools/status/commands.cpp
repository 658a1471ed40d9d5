#include "tools/status/commands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>
#include <thread>

#include "tools/common/errors.hpp"
#include "tools/common/terminal.hpp"
#include "tools/common/words.hpp"
#include "tools/status/output.hpp"
#include "tools/status/stalls.hpp"
#include "transport/faults/spec.hpp"

namespace iwarp::tools::live {
namespace {

std::size_t count_stalls(const std::vector<Program>& programs, status::Milliseconds least) {
  const Diagnosis diagnosis{programs};
  std::size_t count = 0;
  for (const Program& program : programs) count += diagnosis.stalls_of(program, least).size();
  return count;
}

// Says each, and drops the reply. False if there was one.
bool none_refused(std::vector<Program>& programs) {
  std::size_t refusals = 0;
  for (Program& program : programs) {
    refusals += std::erase_if(program.replies, [&](const status::Reply& reply) {
      if (!reply.refusal.empty()) say(program.label() + ": " + escaped(reply.refusal));
      return !reply.refusal.empty();
    });
  }
  return refusals == 0;
}

std::string effect_of(const faults::Fault& fault, std::uint64_t reached) {
  if (!fault.belongs_to_a_connection()) return fault.is_for_now() ? "injected" : "set";
  const std::string connections = counted(reached, "connection");
  return fault.is_for_now() ? "injected into " + connections
                            : "set for " + connections + ", and for those to come";
}

}  // namespace

int show_status(const Request& request) {
  const std::chrono::milliseconds timeout{request.timeout_ms};
  std::vector<Program> programs = query(request.processes, {}, timeout);
  require_all(request.processes, programs);
  // A wait that is short so far may only have been seen for the first time.
  if (count_stalls(programs, 0) != count_stalls(programs, kLongWait)) {
    std::this_thread::sleep_for(std::chrono::milliseconds{kLongWait});
    programs = query(request.processes, {}, timeout);
  }
  const bool is_whole = none_refused(programs);
  fmt::print("{}", request.json ? as_json(programs) : as_text(programs));
  if (!is_whole) return kExitCouldNotWork;
  return count_stalls(programs, kLongWait) != 0 ? kExitFoundFailure : kExitOk;
}

int inject_fault(const Request& request) {
  const std::string specs = fmt::format("{}", fmt::join(request.spec_words, " "));
  if (specs.size() > status::kLongestSpecs)
    throw std::invalid_argument{fmt::format("a spec has at most {} bytes", status::kLongestSpecs)};
  const std::vector<faults::Fault> faults =
      faults::parse_specs(specs, faults::Given::while_running);

  std::vector<Program> programs =
      query({request.target}, {specs}, std::chrono::milliseconds{request.timeout_ms});
  require_all({request.target}, programs);
  const Program& program = programs.front();
  if (program.no_answer == Program::NoAnswer::stopped)
    throw std::runtime_error{program.label() + " is stopped, so no fault was injected"};
  if (program.no_answer == Program::NoAnswer::timed_out)
    throw std::runtime_error{program.label() + " did not answer in time"};
  if (!none_refused(programs)) return kExitCouldNotWork;

  int exit_code = kExitOk;
  for (std::size_t index = 0; index < faults.size(); ++index) {
    const faults::Fault& fault = faults[index];
    std::uint64_t reached = 0;
    for (const status::Reply& reply : program.replies) reached += reply.reached.at(index);
    if (reached == 0 && fault.is_for_now() && fault.belongs_to_a_connection()) {
      say(fmt::format("{} has no open connection that '{}' can act on", program.label(),
                      fault.spec));
      exit_code = kExitFoundFailure;
    } else {
      fmt::print("{}: {}\n", fault.spec, effect_of(fault, reached));
    }
  }
  return exit_code;
}

}  // namespace iwarp::tools::live
