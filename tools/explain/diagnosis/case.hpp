// What a rule is given to look at, and what it answers.
#pragma once

#include <fmt/format.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/common/words.hpp"
#include "tools/explain/diagnosis/surroundings.hpp"
#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

// What has not happened after this long is no longer just about to.
inline constexpr std::chrono::seconds kLongWait{1};

// A failed completion, or an asynchronous error of a queue pair.
struct QueuePairFailure {
  const End* end;
  const ProgramEvent* event;
};

struct Case {
  Case(const Connection& of, const Surroundings& in);

  const Connection& connection;
  const Surroundings& surroundings;
  const End* initiator;
  const End* responder;
  const cm::MpaFrame* request;
  const cm::MpaFrame* reply;
  // The outcome before any rule has looked closer, and the end that shows it, if one does.
  Named<Outcome> outcome;
  const End* witness = nullptr;
  // The first of each end. Completions come before asynchronous errors, and then the earlier.
  std::vector<QueuePairFailure> failures;

  const End* peer_of(const End& end) const { return connection.end(other_than(*end.role)); }
  // The first whose completion has this status, or null.
  const QueuePairFailure* failure_with(ibv_wc_status status) const;
  // Whether the two ends got as far as exchanging data.
  bool was_established() const;
  // Whether the initiator's wait for an answer is what ended it.
  bool initiator_gave_up() const;
  // "the responder rping[4242]", or "the responder".
  std::string who(Role role) const;
  std::string who(const End& end) const { return who(*end.role); }
  std::string responder_address() const;
};

// As a finding's outcome: that of its case.
inline const Named<Outcome> kAsSeen;

struct Finding {
  std::string summary;  // without its capital and its full stop
  std::string advice;
  Named<Outcome> outcome;  // empty unless the rule knows better than the case
  bool fails = false;      // even if the outcome is no failure
};
using Verdict = std::optional<Finding>;

}  // namespace iwarp::tools
