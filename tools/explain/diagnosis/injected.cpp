// Faults that were injected on purpose, with --fault.
#include <algorithm>

#include "tools/explain/diagnosis/program_view.hpp"
#include "tools/explain/diagnosis/rules.hpp"

namespace iwarp::tools::rules {
namespace {

struct Injection {
  const End* end;
  const InjectedFault* fault;
  bool is_cause;
};

// These only cost time, so they explain nothing but a time-out.
bool only_hinders(const InjectedFault& fault) {
  return fault.action == "delay" || fault.action == "drop" || fault.action == "duplicate";
}

// A verb that names no connection may have failed for the sake of any that was there.
void add_failed_verbs(const Case& c, const End& end, std::vector<Injection>& injections) {
  const End* verbs = end.process ? c.surroundings.activity_of(*end.process).failed_verbs : nullptr;
  if (verbs == nullptr || verbs == &end || end.timeline.empty()) return;
  for (const InjectedFault& fault : verbs->faults) {
    if (fault.action == "fail" && fault.time >= end.timeline.front().time &&
        fault.time <= ended_at(end).value_or(Timestamp::max())) {
      injections.push_back({&end, &fault, is_failure(c.outcome)});
    }
  }
}

// The first that is a cause comes first.
std::vector<Injection> injections_of(const Case& c) {
  std::vector<Injection> injections;
  for (const End* end : c.connection.ends()) {
    for (const InjectedFault& fault : end->faults) {
      injections.push_back({end, &fault, !only_hinders(fault) || c.outcome == Outcome::timed_out});
    }
    add_failed_verbs(c, *end, injections);
  }
  std::ranges::stable_sort(injections, {}, [&](const Injection& one) {
    return std::tuple{!one.is_cause, only_hinders(*one.fault),
                      c.connection.aligned(*one.end, one.fault->time)};
  });
  return injections;
}

std::string words_for(const Case& c, const Injection& injection) {
  const End& end = *injection.end;
  const std::string state{injection.fault->state.name()};
  const std::string place = end.node == 0 && end.process ? end.process->label() : c.who(end);
  return fmt::format("the fault '{}' was injected at {}{}", injection.fault->spec,
                     place.empty() ? "a program" : place, state.empty() ? "" : " in " + state);
}

std::string consequence(const Case& c) {
  if (const Terminate* terminate = c.connection.find(&End::terminate)) {
    return fmt::format(", and the {} sent Terminate {}", name_of(*c.connection.terminated_by()),
                       numbers_of(terminate->violation));
  }
  if (c.outcome != Outcome::timed_out || !c.witness->end_status) return {};
  return fmt::format(", and the {} gave up in {}", name_of(*c.witness->role),
                     c.witness->end_status->state.name());
}

}  // namespace

Verdict injected_fault(const Case& c) {
  const std::vector<Injection> injections = injections_of(c);
  if (injections.empty() || !injections.front().is_cause) return std::nullopt;
  // A connection may close in order after a request has failed.
  const bool shows_it = c.outcome && (is_failure(c.outcome) || c.failures.empty());
  return Finding{words_for(c, injections.front()) + consequence(c),
                 "That was asked for, with --fault or IWARP_FAULT.",
                 shows_it ? kAsSeen : Outcome::local_error};
}

std::vector<std::string> remarks_on_faults(const Case& c) {
  std::vector<std::string> remarks;
  const std::vector<Injection> injections = injections_of(c);
  for (const Injection& injection : injections) {
    if (&injection != &injections.front() || !injection.is_cause) {
      remarks.push_back(words_for(c, injection));
    }
  }
  return remarks;
}

}  // namespace iwarp::tools::rules
