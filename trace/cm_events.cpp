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

void frame(const TraceId& trace_id, Direction direction, const MpaFrame& frame) {
  const MpaFrame::Enhancement mpa_parameters = frame.enhanced.value_or(MpaFrame::Enhancement{});
  lttng_ust_tracepoint(iwarp_cm, mpa_frame, Label{trace_id}, frame, mpa_parameters,
                       name_of(direction), name_of(frame.kind),
                       print_rtr_types(mpa_parameters.rtr).c_str(),
                       print_hex(frame.private_data).c_str());
}

void dropped_input(const TraceId& trace_id, const cm::Step& step, bool inferred) {
  if (step.disposition == cm::Disposition::ignored) {
    lttng_ust_tracepoint(iwarp_cm, ignored, Label{trace_id}, parse_cm_state(step.from),
                         parse_cm_input(step.input), inferred);
  } else {
    lttng_ust_tracepoint(iwarp_cm, refused, Label{trace_id}, parse_cm_state(step.from),
                         parse_cm_input(step.input), inferred);
  }
}

void commands(const TraceId& trace_id, const cm::Node& node, const cm::Step& step) {
  for (const Command command : step.commands) {
    if (command == Command::send_frame) frame(trace_id, Direction::sent, *node.own_frame());
    if (command == Command::send_rst) reset_sent(trace_id, step.from);
    if (command == Command::start_stream) {
      lttng_ust_tracepoint(iwarp_cm, mpa_negotiated, Label{trace_id}, node.mpa_parameters(),
                           print_rtr_types(as_types(node.mpa_parameters().rtr)).c_str());
    }
  }
}

void reports(const TraceId& trace_id, const cm::Node& node, const cm::Step& step) {
  const cm::EndStatus& end_status = node.end_status();
  if (step.new_end_status) {
    lttng_ust_tracepoint(
        iwarp_cm, outcome, Label{trace_id},
        node.role() == cm::Role::initiator ? "initiator" : "responder", parse_cm_state(step.from),
        std::string{to_string(end_status.outcome)}.c_str(), end_status.reason, end_status.error);
  }
  if (step.cm_event) {
    lttng_ust_tracepoint(iwarp_cm, cm_event, Label{trace_id}, parse_cm_state(step.to),
                         parse_cm_event_type(*step.cm_event));
  }
  for (const cm::IwEvent event : step.iw_events) {
    lttng_ust_tracepoint(iwarp_cm, iw_event, Label{trace_id}, parse_cm_state(step.to),
                         parse_iw_event_type(event), -end_status.error);
  }
}

}  // namespace

void step(const TraceId& trace_id, const cm::Node& node, const cm::Step& step, bool inferred) {
  if (!step.row) {
    dropped_input(trace_id, step, inferred);
    return;
  }
  if (step.input == Input::mpa_request || step.input == Input::mpa_reply ||
      step.input == Input::mpa_reject) {
    frame(trace_id, Direction::received, *node.peer_frame());
  }
  if (step.input == Input::mpa_invalid) {
    lttng_ust_tracepoint(iwarp_cm, mpa_invalid, Label{trace_id},
                         parse_mpa_error(*node.reader().error()),
                         print_hex(node.reader().faulty_header()).c_str());
  }
  lttng_ust_tracepoint(iwarp_cm, transition, Label{trace_id}, parse_cm_state(step.from),
                       parse_cm_state(step.to), parse_cm_input(step.input), inferred,
                       action_of(step).c_str());
  commands(trace_id, node, step);
  reports(trace_id, node, step);
}

void offer(const TraceId& trace_id, cm::State state, Input call, const cm::ConnParam& offer) {
  if (call == Input::connect) {
    lttng_ust_tracepoint(iwarp_cm, connect, Label{trace_id}, parse_cm_state(state), offer.ird,
                         offer.ord, print_hex(offer.private_data).c_str());
  } else if (call == Input::accept) {
    lttng_ust_tracepoint(iwarp_cm, accept, Label{trace_id}, parse_cm_state(state), offer.ird,
                         offer.ord, print_hex(offer.private_data).c_str());
  } else {
    lttng_ust_tracepoint(iwarp_cm, reject, Label{trace_id}, parse_cm_state(state), offer.ird,
                         offer.ord, print_hex(offer.private_data).c_str());
  }
}

void reset_sent(const TraceId& trace_id, cm::State state) {
  lttng_ust_tracepoint(iwarp_cm, send_reset, Label{trace_id}, parse_cm_state(state));
}

void node_released(const TraceId& trace_id, cm::State state) {
  lttng_ust_tracepoint(iwarp_cm, node_released, Label{trace_id}, parse_cm_state(state));
}

void terminate(const TraceId& trace_id, Direction direction, std::uint8_t layer, std::uint8_t type,
               std::uint8_t code, const char* meaning) {
  lttng_ust_tracepoint(iwarp_cm, terminate, Label{trace_id}, name_of(direction), layer, type, code,
                       meaning);
}

void note(const TraceId& trace_id, Note note, bool has_failed) {
  lttng_ust_tracepoint(iwarp_cm, note, Label{trace_id}, text_of(note).kind, text_of(note).text,
                       has_failed);
}

void fault(const TraceId& trace_id, const char* spec, const char* action) {
  lttng_ust_tracepoint(iwarp_cm, fault, Label{trace_id}, spec, action);
}

void listen(const TraceId& listener, std::size_t backlog) {
  lttng_ust_tracepoint(iwarp_cm, listen, Label{listener}, static_cast<std::uint32_t>(backlog));
}

void listener_matched(const TraceId& trace_id, const TraceId& listener) {
  lttng_ust_tracepoint(iwarp_cm, listener_matched, Label{trace_id}, listener.node);
}

void backlog_full(const TraceId& listener, std::size_t backlog) {
  lttng_ust_tracepoint(iwarp_cm, backlog_full, Label{listener},
                       static_cast<std::uint32_t>(backlog));
}

void listener_closed(const TraceId& listener, std::size_t abandoned) {
  lttng_ust_tracepoint(iwarp_cm, listener_closed, Label{listener},
                       static_cast<std::uint32_t>(abandoned));
}

void addr_resolve(const TraceId& trace_id, int error) {
  lttng_ust_tracepoint(iwarp_cm, addr_resolve, Label{trace_id}, error);
}

void tos(const TraceId& trace_id, std::uint8_t tos) {
  lttng_ust_tracepoint(iwarp_cm, tos, Label{trace_id}, tos);
}

void socket_error(const TraceId& trace_id, const char* call, int error) {
  lttng_ust_tracepoint(iwarp_cm, socket_error, Label{trace_id}, call, error);
}

void tcp_timeout(const TraceId& trace_id, std::size_t unacknowledged_bytes, std::size_t mss,
                 std::uint32_t sacked) {
  lttng_ust_tracepoint(iwarp_cm, tcp_timeout, Label{trace_id},
                       static_cast<std::uint32_t>(unacknowledged_bytes),
                       static_cast<std::uint32_t>(mss), sacked);
}

void by_hand(const TraceId& trace_id) { lttng_ust_tracepoint(iwarp_cm, by_hand, Label{trace_id}); }

void queue_pair(const TraceId& trace_id, std::uint32_t qp, Purpose purpose) {
  static constexpr std::array kNames{"requests", "inquiry", "announcement"};
  lttng_ust_tracepoint(iwarp_cm, queue_pair, Label{trace_id}, qp,
                       kNames.at(static_cast<std::size_t>(purpose)));
}

}  // namespace iwarp::trace
