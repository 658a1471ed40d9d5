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
  return std::tuple{fault.spec,      fault.action,     fault.trigger.index(), fault.duration,
                    fault.violation, fault.error,      fault.times,           fault.only,
                    fault.seed,      fault.probability};
}

bool is_within_a_day(faults::Duration time) {
  return time >= faults::Duration{} && time <= std::chrono::hours{24};
}

// What the code that injects a fault takes for granted.
void check_fault(const Fault& fault) {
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

  const std::vector<Fault> again = faults::parse_specs(fault.spec);
  require(again.size() == 1 && fields_of(again.front()) == fields_of(fault),
          "a fault's text, as the trace shows it, gives the same fault");
}

}  // namespace

void fuzz_fault(Bytes input) {
  std::vector<Fault> parsed;
  try {
    parsed = faults::parse_specs(as_text(input));
  } catch (const std::invalid_argument& error) {
    const std::string_view message = error.what();
    require(is_printable(message) && message.ends_with('^'), "a refusal marks the place");
    return;
  }
  require(!parsed.empty(), "a text that is accepted has a fault");
  for (const Fault& fault : parsed) check_fault(fault);
}

}  // namespace iwarp::fuzz
