// Writes down what the two streams of a flow held, in the terms that a trace would use.
#pragma once

#include "tools/explain/captures/replay.hpp"

namespace iwarp::tools::captures {

void record_frame_between(const cm::MpaFrame& frame, Timestamp time, End& sender, End& receiver);
void record_terminate_between(const Sent& sent, Timestamp time, End& sender, End& receiver);
void record_violation(wire::Violation violation, Timestamp time, End& receiver);

// After the replay: terms, counts, unfinished work and notes.
void record_totals(const Flow& flow, Ends& ends);

}  // namespace iwarp::tools::captures
