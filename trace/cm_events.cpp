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

struct NoteText {
  const char* kind;
  const char* text;
};

NoteText text_of(Note note) {
  switch (note) {
    case Note::registered_memory_changed:
      return {"registered_memory_changed",
              "Memory was freed, unmapped, moved or protected while it was still registered. An "
              "adapter goes on using the old pages."};
    case Note::connected_before_listen:
      return {"connected_before_listen",
              "The peer was not listening yet, and the connect was tried again. An adapter reports "
              "the first refusal."};
    case Note::no_receive_posted:
      return {"no_receive_posted",
              "A Send arrived with no receive posted, and waited for one. An iWARP adapter "
              "terminates the connection."};
    case Note::responder_sent_first:
      return {"responder_sent_first",
              "The responder sent first although no ready-to-receive message was agreed. An iWARP "
              "adapter waits for the initiator."};
    case Note::read_sink_not_remote_writable:
      return {"read_sink_not_remote_writable",
              "A Read went into a region without remote-write access, which an iWARP adapter "
              "requires."};
    case Note::read_with_ord_zero:
      return {"read_with_ord_zero",
              "A Read was posted although the connection's ORD is 0. An adapter refuses it."};
    case Note::send_with_immediate:
      return {"send_with_immediate",
              "A Send carried immediate data, which iWARP has only for Writes. An adapter refuses "
              "to post it, and as a peer would not understand it."};
    case Note::connected_by_hand:
      return {"connected_by_hand",
              "The queue pair was connected with ibv_modify_qp. An iWARP adapter connects only "
              "through rdma_cm."};
    case Note::domain_freed_before_region:
      return {"domain_freed_before_region",
              "A protection domain was deallocated while it still had a region or a window. An "
              "adapter refuses with EBUSY."};
    case Note::incomplete_attributes:
      return {"incomplete_attributes",
              "The attribute mask of an ibv_modify_qp lacked what that transition needs, or had "
              "what it does not take. An adapter refuses with EINVAL."};
    case Note::skipped_state:
      return {"skipped_state",
              "The queue pair skipped one of the states INIT, RTR and RTS, or was given a request "
              "too early. An adapter refuses with EINVAL."};
    case Note::send_queue_never_signaled:
      return {"send_queue_never_signaled",
              "More requests were posted than the send queue holds, with no signalled completion "
              "polled in between. An adapter refuses with ENOMEM."};
    case Note::private_data_truncated:
      return {"private_data_truncated",
              "The peer sent more private data than the 255 bytes that an rdma_cm event holds."};
    case Note::stream_cut_short:
      return {"stream_cut_short", "The peer's stream ended in the middle of a message."};
    case Note::no_such_queue_pair:
      return {
          "no_such_queue_pair",
          "A connect or an accept named a queue pair that does not exist, so the connection can "
          "carry no data. An iWARP adapter refuses with EINVAL."};
  }
  return {"unknown", kNone};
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
  if (step.to == cm::State::offloaded && node.refusals() > 0) {
    note(subject, Note::connected_before_listen);
  }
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

void note(const Subject& subject, Note note) {
  lttng_ust_tracepoint(iwarp_cm, note, Label{subject}, text_of(note).kind, text_of(note).text);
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

}  // namespace iwarp::trace
