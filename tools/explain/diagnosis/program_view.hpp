// On an adapter the wire is hidden, and a trace has only what rdma-core told the program.
#pragma once

#include "tools/explain/evidence/end.hpp"

namespace iwarp::tools {

// The outcome that those events and errors amount to, if any.
Named<Outcome> outcome_told_to(const End& end);
// Of two outcomes of one connection, the heavier says more.
int weight_of_outcome(const Named<Outcome>& outcome);

// The first event of rdma_cm that reports a failure, or null.
const ProgramEvent* failure_event(const End& end);
// The first failed call that kept the connection from being made, or null.
const FailedCall* failed_set_up_call(const End& end);
// The first failed completion, or else an asynchronous event that says a queue pair failed, or
// null.
const ProgramEvent* queue_pair_failure(const End& end);
// When the program was told that the connection had ended, or when it did end.
std::optional<Timestamp> ended_at(const End& end);

}  // namespace iwarp::tools
