// The language of `--fault`.

#include "tests/fuzz/property.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/fuzz/text.hpp"
#include "transport/faults/spec.hpp"

namespace iwarp::fuzz {
namespace {

using faults::Action;
using faults::Fault;

auto fields_of(const Fault& fault) {
  return std::tuple{fault.spec,      fault.action,      fault.trigger.index(), fault.duration,
                    fault.violation, fault.error,       fault.times,           fault.only,
                    fault.seed,      fault.probability, fault.status,          fault.selection};
}

bool is_within_a_day(faults::Duration time) {
  return time >= faults::Duration{} && time <= std::chrono::hours{24};
}

// What the code that injects a fault takes for granted.
void check_fault(const Fault& fault, faults::Given given) {
  require(is_printable(fault.spec), "a fault's text can be printed");
  require(fault.probability >= 0 && fault.probability <= 1, "a probability is from 0 to 1");
  require(fault.times != 0 && fault.only != 0U, "counting begins at 1");
  require(fault.violation.layer < 16 && fault.violation.type < 16, "a Terminate's fields fit");
  require(fault.action != Action::delay || fault.duration, "a delay has a length");
  const auto* after = std::get_if<faults::AfterTime>(&fault.trigger);
  require(is_within_a_day(fault.duration.value_or(faults::Duration{})) &&
              (after == nullptr || is_within_a_day(after->time)),
          "a time is at most a day");
  require(std::holds_alternative<faults::Verb>(fault.trigger) == (fault.action == Action::fail) &&
              (fault.error != 0) == (fault.action == Action::fail),
          "a call, and nothing else, fails with an error");
  require(std::holds_alternative<faults::Segment>(fault.trigger) ==
              (fault.action == Action::drop || fault.action == Action::duplicate),
          "a segment, and nothing else, is dropped or duplicated");
  require(std::holds_alternative<faults::WorkQueue>(fault.trigger) ==
                  (fault.action == Action::complete) &&
              (fault.status != 0) == (fault.action == Action::complete),
          "a request, and nothing else, completes with a status");
  require(!fault.is_for_now() ||
              (given == faults::Given::while_running && fault.action != Action::reject),
          "only a running program has a now");
  require(fault.selection.port != 0 && fault.selection.queue_pair != 0U,
          "what is not known is never selected");

  const std::vector<Fault> again = faults::parse_specs(fault.spec, given);
  require(again.size() == 1 && fields_of(again.front()) == fields_of(fault),
          "a fault's text, as the trace shows it, gives the same fault");
}

void check_specs(Bytes input, faults::Given given) {
  std::vector<Fault> parsed;
  try {
    parsed = faults::parse_specs(as_text(input), given);
  } catch (const std::invalid_argument& error) {
    const std::string_view message = error.what();
    require(is_printable(message) && message.ends_with('^'), "a refusal marks the place");
    return;
  }
  require(!parsed.empty(), "a text that is accepted has a fault");
  for (const Fault& fault : parsed) check_fault(fault, given);
}

}  // namespace

void fuzz_fault(Bytes input) {
  check_specs(input, faults::Given::at_start);
  check_specs(input, faults::Given::while_running);
}

}  // namespace iwarp::fuzz
