// What each event of a trace says about the end of a connection that it names.
#pragma once

#include <string_view>

#include "tools/explain/evidence/end.hpp"
#include "tools/explain/traces/event.hpp"

namespace iwarp::tools {

using EndHandler = void (*)(End&, const Event&);

// Null for an event that says nothing about an end.
EndHandler end_handler_for(std::string_view event_name);

// Whether a transition is the first of its node.
bool starts_a_node(const Event& transition);

ProgramNote read_note(const Event& note, std::shared_ptr<const Process> process);
// Of a completion that failed other than by a flush, or an asynchronous error of a queue pair.
std::optional<ProgramEvent> read_queue_pair_failure(const Event& event);
// Empty if the stall ends.
std::optional<HeldRequest> read_held_request(const Event& stall);

}  // namespace iwarp::tools
