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

}  // namespace iwarp::tools
