#include "tests/cm/script.hpp"

#include <stdexcept>
#include <vector>

#include "tests/cm/row_coverage.hpp"
#include "trace/format.hpp"

namespace iwarp::cm {
namespace {

const char* name_of(Command command) {
  switch (command) {
    case send_syn: return "send_syn";
    case send_syn_ack: return "send_syn_ack";
    case send_ack: return "send_ack";
    case send_frame: return "send_frame";
    case send_terminate: return "send_terminate";
    case send_fin: return "send_fin";
    case send_rst: return "send_rst";
    case start_stream: return "start_stream";
    case stop_stream: break;
  }
  return "stop_stream";
}

struct Arrival {
  State from;
  Input input;
  Bytes frame;
};

// The last step of the ordinary way to each state.
Arrival arrival_at(State state, const Settings& settings) {
  switch (state) {
    case State::inited: return {State::unknown, Input::bind};
    case State::syn_sent: return {State::inited, Input::connect};
    case State::one_side_established: return {State::syn_sent, Input::syn_ack};
    case State::mpareq_sent: return {State::one_side_established, Input::ack_sent};
    case State::mparej_rcvd: return {State::mpareq_sent, Input::data, kRejection};
    case State::offloaded:
      return {State::mpareq_sent, Input::data,
              settings.mpa.revision == 1 ? kRevision1Reply : kReply};

    case State::listening: return {State::unknown, Input::listen};
    case State::syn_rcvd: return {State::listening, Input::syn};
    case State::established: return {State::syn_rcvd, Input::ack};
    case State::mpareq_rcvd: return {State::established, Input::data, kRequest};
    case State::accepting: return {State::mpareq_rcvd, Input::accept};
    case State::listener_destroyed: return {State::mpareq_rcvd, Input::listener_closed};

    case State::fin_wait1: return {State::offloaded, Input::disconnect};
    case State::fin_wait2: return {State::fin_wait1, Input::ack};
    case State::closing: return {State::fin_wait1, Input::fin};
    case State::time_wait: return {State::fin_wait2, Input::fin};
    case State::close_wait: return {State::offloaded, Input::fin};
    case State::last_ack: return {State::close_wait, Input::disconnect};
    case State::closed: return {State::last_ack, Input::ack};
    case State::unknown: break;
  }
  throw std::logic_error{"no way leads to this state"};
}

}  // namespace

void PrintTo(State state, std::ostream* out) { *out << trace::parse_cm_state(state); }
void PrintTo(Input input, std::ostream* out) { *out << trace::parse_cm_input(input); }

Output::Output(Command command) : name{name_of(command)} {}
Output::Output(CmEvent event) : name{trace::parse_cm_event_type(event)} {}
Output::Output(IwEvent event) : name{trace::parse_iw_event_type(event)} {}
Output::Output(Outcome outcome) : name{"outcome=" + std::string{to_string(outcome)}} {}

void Reaction::expect(State next, std::initializer_list<Output> outputs, Line line) const {
  std::string expected = trace::parse_cm_state(next);
  for (const Output& output : outputs) expected += ' ' + output.name;
  compare_with(expected, line);
  if (step_ && step_->row) note_row_checked(*step_->row);
}

void Reaction::expect_ignored(Line line) const { compare_with("ignored", line); }
void Reaction::expect_refused(Line line) const { compare_with("refused", line); }
void Reaction::expect_silence(Line line) const { compare_with("silence", line); }

std::string Reaction::describe() const {
  if (!step_) return "silence";
  std::string text;
  switch (step_->disposition) {
    case Disposition::taken: text = trace::parse_cm_state(step_->to); break;
    case Disposition::ignored: text = "ignored"; break;
    case Disposition::refused: text = "refused"; break;
  }
  const auto add = [&text](const Output& output) { text += ' ' + output.name; };
  for (const Command command : step_->commands) add(command);
  if (step_->cm_event) add(*step_->cm_event);
  for (const IwEvent event : step_->iw_events) add(event);
  if (step_->new_end_status) add(outcome_);
  return text;
}

void Reaction::compare_with(const std::string& expected, Line line) const {
  const std::string actual = describe();
  if (actual == expected) return;
  ADD_FAILURE_AT(line.file_name(), static_cast<int>(line.line()))
      << "expected: " << expected << "\n  actual: " << actual;
}

Script::Script(State start, const Settings& settings) : node_{settings} {
  std::vector<Arrival> way;
  for (State state = start; state != State::unknown; state = way.front().from) {
    way.insert(way.begin(), arrival_at(state, settings));
  }
  // These steps are not checked, so they do not count as taking a row.
  for (const Arrival& arrival : way) {
    std::ignore = arrival.frame.empty() ? app_calls(arrival.input) : peer_sends(arrival.frame);
  }
  EXPECT_EQ(node_.state(), start) << "the script could not start";
}

Reaction Script::app_calls(Input call, const ConnParam& offer) {
  return react(node_.handle(call, offer, now_));
}

Reaction Script::peer_sends(Input segment) { return react(node_.handle(segment, now_)); }

Reaction Script::peer_sends(Bytes data) {
  const Step step = node_.handle_data(data, now_);
  unread_ = copy_of(data);
  return react(step);
}

Reaction Script::driver_reports(Input input) { return react(node_.handle(input, now_)); }

Reaction Script::link_fails(int error) { return react(node_.handle_link_error(error, now_)); }

Reaction Script::wait(Duration duration, Reaction::Line line) {
  now_ += duration;
  const std::optional<Time> deadline = node_.deadline();
  if (!deadline || *deadline > now_) return Reaction{};
  if (*deadline < now_) {
    ADD_FAILURE_AT(line.file_name(), static_cast<int>(line.line()))
        << "the deadline came " << (now_ - *deadline) / 1us << " us before the end of the wait";
  }
  return react(node_.handle(Input::timeout, now_));
}

}  // namespace iwarp::cm
