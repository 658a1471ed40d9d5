#include "cm/context.hpp"

#include <utility>

#include "cm/machine.hpp"

namespace iwarp::cm {

void Context::set_end_status(const EndStatus& cause) {
  if (end_status.outcome != Outcome::open) return;
  end_status = cause;
  step->new_end_status = true;
}

void Context::report_result() {
  if (!std::exchange(result_is_due, false)) return;
  step->iw_events.push_back(role == Role::initiator ? IwEvent::connect_reply
                                                    : IwEvent::established);
}

void Context::enter(State state) {
  switch (state) {
    case State::unknown:
    case State::listening:
    case State::offloaded:
    case State::closed: deadline.reset(); break;
    case State::inited: deadline = retry_at; break;
    case State::mpareq_rcvd:
    case State::listener_destroyed: deadline = now + settings.answer_timeout; break;
    case State::mpareq_sent:
    case State::accepting:
      deadline = now + settings.reply_timeout.value_or(settings.peer_timeout);
      break;
    case State::time_wait: deadline = now + settings.time_wait; break;
    default: deadline = now + settings.peer_timeout; break;
  }
}

void on_row_taken(Context& context, std::size_t row) { context.step->row = row; }

void on_state_entered(Context& context, State state) { context.enter(state); }

}  // namespace iwarp::cm
