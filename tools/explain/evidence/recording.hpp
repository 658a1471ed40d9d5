// Adds to what is known of an end. Traces and captures both come through here, so that they read
// alike.
#pragma once

#include <string>
#include <string_view>

#include "tools/explain/evidence/end.hpp"

namespace iwarp::tools {

// A repeat of the last moment only counts. A long timeline keeps its start and its end.
void record_moment(End& end, Moment moment);
// Each note is kept once.
void record_note(End& end, std::string_view note);

struct Transition {
  Named<State> from;
  Named<State> to;
  Named<Input> input;
  bool inferred = false;
};
// Also notes the SYN, FIN or RST that the transition shows, except an RST that the end sends.
void record_transition(End& end, Timestamp time, const Transition& transition);
void record_reset_sent(End& end, Timestamp time);
void record_end_status(End& end, EndStatus end_status);

void record_frame(End& end, Timestamp time, bool sent, cm::MpaFrame frame);
void record_bad_frame(End& end, Timestamp time, BadFrame frame);
// The first one counts.
void record_terminate(End& end, Timestamp time, Terminate terminate);

}  // namespace iwarp::tools
