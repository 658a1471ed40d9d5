#include "cm/closing.hpp"

#include <cerrno>

#include "cm/context.hpp"

namespace iwarp::cm {
namespace {

EndStatus malformed_frame(MpaError error) {
  const auto violation = [](const char* reason) {
    return EndStatus{Outcome::protocol_error, EPROTO, reason};
  };
  switch (error) {
    case MpaError::not_mpa: break;
    case MpaError::wrong_direction:
      return violation("the peer's MPA frame has the key of the other direction");
    case MpaError::unsupported_revision:
      return violation("the peer's MPA frame has a revision that is not supported here");
    case MpaError::private_data_too_long:
      return violation("the peer's MPA frame announces more than 512 bytes of private data");
    case MpaError::enhancement_cut_short:
      return violation("the peer's enhanced MPA frame has no room for its IRD and ORD");
  }
  return {Outcome::not_iwarp, EPROTO, "the peer's first bytes are not an MPA frame"};
}

EndStatus link_failure(int error) {
  switch (error) {
    case EHOSTDOWN:
    case EHOSTUNREACH:
    case ENETDOWN:
    case ENETUNREACH: return {Outcome::unreachable, error, "the network cannot reach the peer"};
    case ECONNRESET: return {Outcome::reset, error, "this side reset the connection"};
    case ENODEV: return {Outcome::local_error, error, "the device was removed"};
    case ETIMEDOUT: return {Outcome::timed_out, error, "TCP gave up on the peer"};
    default: return {Outcome::local_error, error, "a socket call failed"};
  }
}

const char* what_never_came(State state) {
  switch (state) {
    case State::syn_sent: return "the SYN was not answered in time";
    case State::mpareq_sent: return "no MPA reply came in time";
    case State::established: return "no MPA request came in time";
    case State::mpareq_rcvd: return "the application neither accepted nor rejected in time";
    case State::accepting: return "the ready-to-receive message did not come in time";
    default: return "the TCP handshake did not finish in time";
  }
}

EndStatus cause_of_input(const Context& node) {
  const bool was_open = node.step->from == State::offloaded;
  const EndStatus abandoned{Outcome::local_error, ECONNABORTED, "the application gave up"};
  switch (node.step->input) {
    case Input::fin:
      return was_open
                 ? EndStatus{Outcome::closed, 0, "the peer closed the connection"}
                 : EndStatus{Outcome::reset, ECONNRESET, "the peer closed during the MPA exchange"};
    case Input::disconnect:
      return was_open ? EndStatus{Outcome::closed, 0, "the application closed the connection"}
                      : abandoned;
    case Input::hang_up:
      return {Outcome::reset, ECONNRESET, "this side closed during the MPA exchange"};
    case Input::exit:
      return was_open ? EndStatus{Outcome::closed, 0, "the process exited"}
                      : EndStatus{Outcome::local_error, ECONNABORTED, "the process exited"};
    case Input::rst: return {Outcome::reset, ECONNRESET, "the peer reset the connection"};
    case Input::timeout: return {Outcome::timed_out, ETIMEDOUT, what_never_came(node.step->from)};
    case Input::link_error: return link_failure(node.link_error);
    case Input::mpa_invalid: return malformed_frame(*node.reader.error());
    case Input::terminate: return {Outcome::terminated, EPROTO, "a Terminate ended the stream"};
    case Input::syn:
      return {Outcome::protocol_error, EPROTO,
              "the peer is connecting too, and MPA needs a listener"};
    case Input::listener_closed:
      return {Outcome::reset, ECONNRESET, "the listener was closed before the request was taken"};
    default: return abandoned;
  }
}

// Stops the data path and tells the application, whichever of the two is still to be done.
void end(Context& node, const EndStatus& cause) {
  node.set_end_status(cause);
  if (!node.step->new_end_status) return;
  const State from = node.step->from;
  if (from == State::accepting || from == State::offloaded) node.command(Command::stop_stream);
  if (from != State::offloaded) {
    node.step->cm_event = CmEvent::aborted;
    node.report_result();
    return;
  }
  if (cause.outcome != Outcome::closed) node.step->cm_event = CmEvent::reset;
  const Input input = node.step->input;
  if (input != Input::disconnect && input != Input::abort && input != Input::exit) {
    node.step->iw_events.push_back(IwEvent::disconnect);
  }
  node.step->iw_events.push_back(IwEvent::close);
}

}  // namespace

void report_refused(Context& node) {
  end(node, node.was_reset
                ? EndStatus{Outcome::reset, ECONNRESET,
                            "the peer cut off the request and stopped listening"}
                : EndStatus{Outcome::refused, ECONNREFUSED, "nothing listens on the port"});
}

void report_rejected(Context& node) {
  node.set_end_status({Outcome::rejected, ECONNREFUSED, "the peer rejected the request"});
  node.command(Command::send_ack);
  node.step->cm_event = CmEvent::mpa_reject;
  node.report_result();
}

void send_reject(Context& node) {
  node.set_end_status({Outcome::rejected, ECONNREFUSED, "the application rejected the request"});
  node.own_frame = make_reply(node.settings.mpa, *node.reader.frame(), *node.new_offer);
  node.own_frame->kind = MpaFrame::Kind::reject;
  node.command(Command::send_frame);
  node.command(Command::send_fin);
}

void terminate_reply(Context& node) {
  const MpaFrame& reply = *node.reader.frame();
  node.disagreement = check_reply(node.settings.mpa, *node.own_frame, reply);
  node.mpa_parameters = settle_mpa_parameters(Role::initiator, *node.own_frame, reply, node.offer);
  end(node, {Outcome::protocol_error, EPROTO,
             node.disagreement == Disagreement::insufficient_ird
                 ? "the reply's ORD is above the highest IRD possible here"
                 : "the reply names no ready-to-receive type that was offered"});
  node.command(Command::send_terminate);
  node.command(Command::send_fin);
}

void end_silently(Context& node) { end(node, cause_of_input(node)); }

void end_with_fin(Context& node) {
  end_silently(node);
  node.command(Command::send_fin);
}

void end_with_rst(Context& node) {
  end_silently(node);
  node.command(Command::send_rst);
}

void end_with_ack(Context& node) {
  end_silently(node);
  node.command(Command::send_ack);
}

}  // namespace iwarp::cm
