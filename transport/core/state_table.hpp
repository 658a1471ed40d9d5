// The states of a queue pair: which transitions there are, which attributes each takes,
// and what it does to the queues. Pure.
#pragma once

#include <infiniband/verbs.h>

#include <cstdint>

namespace iwarp::core {

struct Transition {
  enum class Effect : std::uint8_t {
    none,
    stay,    // the state does not change
    clear,   // drops every request, completion and attribute
    flush,   // completes every request as flushed, from now on
    drain,   // finishes the requests that have begun, and begins no more
    resume,  // begins them again
  };

  unsigned from;  // a bit for each state
  ibv_qp_state to;
  int required = 0;
  int optional = 0;
  Effect effect = Effect::none;
  bool skips_a_state = false;

  // Of the attributes above, each type of queue pair has only some.
  bool fits(int mask, ibv_qp_type type) const;
};

// Null if there is none. `is_managed`: the connection manager moves the queue pair too.
const Transition* find_transition(ibv_qp_state from, ibv_qp_state to, bool is_managed);

// Throws if the device cannot take one of the values.
void check_attributes(const ibv_qp_attr& given, int mask);
// Copies those that the mask names, except for the state.
void copy_attributes(ibv_qp_attr& kept, const ibv_qp_attr& given, int mask);

}  // namespace iwarp::core
