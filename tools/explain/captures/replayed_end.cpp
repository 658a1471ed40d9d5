#include "tools/explain/captures/replayed_end.hpp"

#include <algorithm>
#include <cerrno>

#include "tools/explain/evidence/connection.hpp"
#include "tools/explain/evidence/recording.hpp"

namespace iwarp::tools::captures {
namespace {

// A side that gives up after waiting this long for its peer is taken to have timed out.
constexpr std::chrono::seconds kShortestTimeout{1};
constexpr std::size_t kBadBytesKept = 20;

cm::Time node_time(When when) { return cm::Time{when.time}; }

cm::MpaError fault_in(Bytes frame, Role reader_role) {
  using enum cm::MpaFrame::Kind;
  cm::MpaReader reader{reader_role == Role::responder ? request : reply, cm::MpaPolicy{}.revision};
  reader.read(frame);
  return reader.error().value_or(cm::MpaError::unsupported_revision);
}

}  // namespace

void ReplayedEnd::handle(cm::Input input, When when) {
  record(node_.handle(input, node_time(when)), when);
}

void ReplayedEnd::handle_data(Bytes bytes, When when) {
  Bytes rest = bytes;
  const cm::Step step = node_.handle_data(rest, node_time(when));
  if (step.input == cm::Input::mpa_invalid) {
    const Bytes start = bytes.first(std::min(bytes.size(), kBadBytesKept));
    record_bad_frame(end_, when.time,
                     {fault_in(bytes, node_.role()), {start.begin(), start.end()}});
  }
  record(step, when);
}

void ReplayedEnd::handle_link_error(int error, When when) {
  record(node_.handle_link_error(error, node_time(when)), when);
}

void ReplayedEnd::send_fin(When when) {
  close_reason_ = state() == cm::State::offloaded ? "this end closed the connection"
                                                  : "this end closed during the MPA exchange";
  handle(has_timed_out(when.time) ? cm::Input::timeout : cm::Input::disconnect, when);
  close_reason_ = nullptr;
  record_moment(end_, {when.time, Moment::Kind::sent, "FIN"});
}

void ReplayedEnd::send_reset(When when) {
  close_reason_ = "this end reset the connection";
  handle(has_timed_out(when.time) ? cm::Input::timeout : cm::Input::abort, when);
  close_reason_ = nullptr;
  record_reset_sent(end_, when.time);
}

void ReplayedEnd::lose_track(Timestamp time, const char* reason) {
  if (end_.end_status) return;
  record_end_status(end_, {time, {}, reason, end_.last_state()});
}

bool ReplayedEnd::has_timed_out(Timestamp now) const {
  using enum cm::State;
  const cm::State current = state();
  const bool awaits_peer = current == syn_sent || current == syn_rcvd || current == established ||
                           current == mpareq_sent || current == accepting;
  return awaits_peer && now - end_.visits.back().entered >= kShortestTimeout;
}

void ReplayedEnd::record(const cm::Step& step, When when) {
  record_transition(end_, when.time, {step.from, step.to, step.input, when.inferred});
  // The node would send its FIN now. The real side does when the capture says so.
  if (step.to != step.from && end_.timeline.back().text == "FIN") end_.timeline.pop_back();
  if (!step.new_end_status) return;

  cm::EndStatus end_status = node_.end_status();
  // Whether the application or its stack ended the connection, and why, is not on the wire.
  if (close_reason_ != nullptr && step.input != cm::Input::timeout) {
    end_status.reason = close_reason_;
    if (end_status.outcome == Outcome::local_error)
      end_status = {Outcome::reset, ECONNRESET, close_reason_};
  } else if (step.input == cm::Input::reject) {
    end_status.reason = "this end rejected the request";
  } else if (end_status.outcome == Outcome::refused) {
    end_status.reason = "the SYN was answered with a reset";
  }
  record_end_status(end_, {when.time, end_status.outcome, end_status.reason, step.from, step.input,
                           end_status.error});
}

}  // namespace iwarp::tools::captures
