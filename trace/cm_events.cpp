#include "trace/cm_events.hpp"

#include "trace/cm_provider.hpp"

namespace iwarp::trace {
namespace {

using cm::Command;
using cm::Input;
using cm::MpaFrame;

const char* name_of(Direction direction) {
  return direction == Direction::sent ? "sent" : "received";
}

const char* name_of(MpaFrame::Kind kind) {
  if (kind == MpaFrame::Kind::request) return "request";
  return kind == MpaFrame::Kind::reply ? "reply" : "reject";
}

std::string action_of(const cm::Step& step) {
  const std::string_view action = cm::table_rows()[*step.row].action;
  return std::string{action.empty() ? kNone : action};
}

void frame(const Subject& subject, Direction direction, const MpaFrame& frame) {
  const MpaFrame::Enhancement terms = frame.enhanced.value_or(MpaFrame::Enhancement{});
  lttng_ust_tracepoint(iwarp_cm, mpa_frame, Label{subject}, frame, terms, name_of(direction),
                       name_of(frame.kind), print_rtr_types(terms.rtr).c_str(),
                       print_hex(frame.private_data).c_str());
}

void dropped_input(const Subject& subject, const cm::Step& step, bool inferred) {
  if (step.disposition == cm::Disposition::ignored) {
    lttng_ust_tracepoint(iwarp_cm, ignored, Label{subject}, parse_cm_state(step.from),
                         parse_cm_input(step.input), inferred);
  } else {
    lttng_ust_tracepoint(iwarp_cm, refused, Label{subject}, parse_cm_state(step.from),
                         parse_cm_input(step.input), inferred);
  }
}

void commands(const Subject& subject, const cm::Node& node, const cm::Step& step) {
  for (const Command command : step.commands) {
    if (command == Command::send_frame) frame(subject, Direction::sent, *node.own_frame());
    if (command == Command::send_rst) reset_sent(subject, step.from);
    if (command == Command::start_stream) {
      lttng_ust_tracepoint(iwarp_cm, mpa_negotiated, Label{subject}, node.terms(),
                           print_rtr_types(as_types(node.terms().rtr)).c_str());
    }
  }
}

void reports(const Subject& subject, const cm::Node& node, const cm::Step& step) {
  const cm::Fate& fate = node.fate();
  if (step.sealed_fate) {
    lttng_ust_tracepoint(iwarp_cm, outcome, Label{subject},
                         node.role() == cm::Role::initiator ? "initiator" : "responder",
                         parse_cm_state(step.from), std::string{to_string(fate.outcome)}.c_str(),
                         fate.reason, fate.error);
  }
  if (step.cm_event) {
    lttng_ust_tracepoint(iwarp_cm, cm_event, Label{subject}, parse_cm_state(step.to),
                         parse_cm_event_type(*step.cm_event));
  }
  for (const cm::IwEvent event : step.iw_events) {
    lttng_ust_tracepoint(iwarp_cm, iw_event, Label{subject}, parse_cm_state(step.to),
                         parse_iw_event_type(event), -fate.error);
  }
}

}  // namespace

void step(const Subject& subject, const cm::Node& node, const cm::Step& step, bool inferred) {
  if (!step.row) {
    dropped_input(subject, step, inferred);
    return;
  }
  if (step.input == Input::mpa_request || step.input == Input::mpa_reply ||
      step.input == Input::mpa_reject) {
    frame(subject, Direction::received, *node.peer_frame());
  }
  if (step.input == Input::mpa_invalid) {
    lttng_ust_tracepoint(iwarp_cm, mpa_invalid, Label{subject},
                         parse_mpa_error(*node.reader().error()),
                         print_hex(node.reader().faulty_header()).c_str());
  }
  lttng_ust_tracepoint(iwarp_cm, transition, Label{subject}, parse_cm_state(step.from),
                       parse_cm_state(step.to), parse_cm_input(step.input), inferred,
                       action_of(step).c_str());
  commands(subject, node, step);
  reports(subject, node, step);
}

void offer(const Subject& subject, cm::State state, Input call, const cm::Offer& offer) {
  if (call == Input::connect) {
    lttng_ust_tracepoint(iwarp_cm, connect, Label{subject}, parse_cm_state(state), offer.ird,
                         offer.ord, print_hex(offer.private_data).c_str());
  } else if (call == Input::accept) {
    lttng_ust_tracepoint(iwarp_cm, accept, Label{subject}, parse_cm_state(state), offer.ird,
                         offer.ord, print_hex(offer.private_data).c_str());
  } else {
    lttng_ust_tracepoint(iwarp_cm, reject, Label{subject}, parse_cm_state(state), offer.ird,
                         offer.ord, print_hex(offer.private_data).c_str());
  }
}

void reset_sent(const Subject& subject, cm::State state) {
  lttng_ust_tracepoint(iwarp_cm, send_reset, Label{subject}, parse_cm_state(state));
}

void node_released(const Subject& subject, cm::State state) {
  lttng_ust_tracepoint(iwarp_cm, node_released, Label{subject}, parse_cm_state(state));
}

void terminate(const Subject& subject, Direction direction, std::uint8_t layer, std::uint8_t type,
               std::uint8_t code, const char* meaning) {
  lttng_ust_tracepoint(iwarp_cm, terminate, Label{subject}, name_of(direction), layer, type, code,
                       meaning);
}

void note(const Subject& subject, Note note, bool has_failed) {
  lttng_ust_tracepoint(iwarp_cm, note, Label{subject}, text_of(note).kind, text_of(note).text,
                       has_failed);
}

void fault(const Subject& subject, const char* spec, const char* action) {
  lttng_ust_tracepoint(iwarp_cm, fault, Label{subject}, spec, action);
}

void listen(const Subject& listener, std::size_t backlog) {
  lttng_ust_tracepoint(iwarp_cm, listen, Label{listener}, static_cast<std::uint32_t>(backlog));
}

void listener_matched(const Subject& subject, const Subject& listener) {
  lttng_ust_tracepoint(iwarp_cm, listener_matched, Label{subject}, listener.node);
}

void backlog_full(const Subject& listener, std::size_t backlog) {
  lttng_ust_tracepoint(iwarp_cm, backlog_full, Label{listener},
                       static_cast<std::uint32_t>(backlog));
}

void listener_closed(const Subject& listener, std::size_t abandoned) {
  lttng_ust_tracepoint(iwarp_cm, listener_closed, Label{listener},
                       static_cast<std::uint32_t>(abandoned));
}

void addr_resolve(const Subject& subject, int error) {
  lttng_ust_tracepoint(iwarp_cm, addr_resolve, Label{subject}, error);
}

void tos(const Subject& subject, std::uint8_t tos) {
  lttng_ust_tracepoint(iwarp_cm, tos, Label{subject}, tos);
}

void socket_error(const Subject& subject, const char* call, int error) {
  lttng_ust_tracepoint(iwarp_cm, socket_error, Label{subject}, call, error);
}

void tcp_timeout(const Subject& subject, std::size_t unacknowledged_bytes, std::size_t mss,
                 std::uint32_t sacked) {
  lttng_ust_tracepoint(iwarp_cm, tcp_timeout, Label{subject},
                       static_cast<std::uint32_t>(unacknowledged_bytes),
                       static_cast<std::uint32_t>(mss), sacked);
}

void by_hand(const Subject& subject) { lttng_ust_tracepoint(iwarp_cm, by_hand, Label{subject}); }

void queue_pair(const Subject& subject, std::uint32_t qp, Purpose purpose) {
  lttng_ust_tracepoint(iwarp_cm, queue_pair, Label{subject}, qp,
                       purpose == Purpose::requests ? "requests" : "inquiry");
}

}  // namespace iwarp::trace
