#include "tools/explain/captures/stream_facts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cm/mpa_negotiation.hpp"
#include "tools/common/words.hpp"
#include "tools/explain/evidence/connection.hpp"
#include "tools/explain/evidence/recording.hpp"
#include "trace/format.hpp"

namespace iwarp::tools::captures {
namespace {

std::string offender_in_words(const wire::SegmentHeader& header) {
  const auto stag = static_cast<std::uint32_t>(header.stag);
  switch (header.opcode) {
    case wire::Opcode::write:
      return fmt::format("a Write to STag {:#x} at offset {:#x}", stag, header.offset);
    case wire::Opcode::read_response:
      return fmt::format("a Read Response to STag {:#x} at offset {:#x}", stag, header.offset);
    case wire::Opcode::read_request: return "a Read Request";
    case wire::Opcode::atomic_request: return "an Atomic Request";
    case wire::Opcode::atomic_response: return "an Atomic Response";
    case wire::Opcode::terminate: return "a Terminate";
    case wire::Opcode::immediate:
    case wire::Opcode::immediate_solicited: return "an Immediate Data message";
    default: return "a Send";
  }
}

void record_mpa_parameters(const Flow& flow, Role role, End& end) {
  const auto& request = flow.sent_by(Role::initiator).opening.frame();
  const auto& reply = flow.sent_by(Role::responder).opening.frame();
  if (!end.request || !end.reply || reply->kind != cm::MpaFrame::Kind::reply) return;
  const auto& own = (role == Role::initiator ? request : reply)->enhanced;
  const cm::MpaParameters mpa_parameters = cm::settle_mpa_parameters(
      role, *request, *reply, own ? cm::ConnParam{{}, own->ird, own->ord} : cm::ConnParam{});
  end.mpa_parameters = {.revision = mpa_parameters.revision,
                        .crc = mpa_parameters.crc,
                        .markers = mpa_parameters.send_markers || mpa_parameters.receive_markers,
                        .rtr = trace::print_rtr_types(cm::as_types(mpa_parameters.rtr))};
  if (own && mpa_parameters.ird != cm::kUnnegotiated) end.mpa_parameters->ird = mpa_parameters.ird;
  if (own && mpa_parameters.ord != cm::kUnnegotiated) end.mpa_parameters->ord = mpa_parameters.ord;
}

void record_work(const Sent& own, const Sent& peers, End& end) {
  if (!end.entered(State::offloaded) && !end.entered(State::accepting)) return;
  end.messages = {own.messages.send + peers.messages.send,
                  own.messages.write + peers.messages.write,
                  own.messages.read_request + peers.messages.read_request,
                  own.messages.read_response + peers.messages.read_response};
  if (!end.end_status) return;
  if (peers.all_headers_seen && own.messages.read_request > peers.messages.read_response) {
    end.leftovers.requests = own.messages.read_request - peers.messages.read_response;
  }
  const bool peer_has_ended = peers.find(StreamEvent::Kind::fin) != nullptr ||
                              peers.find(StreamEvent::Kind::rst) != nullptr;
  end.leftovers.cut_short = peer_has_ended && peers.stops_inside_message;
}

void note_who_spoke_first(const Flow& flow, Ends& ends) {
  const std::optional<ObservedMpaParameters>& mpa_parameters = ends.responder.mpa_parameters;
  if (!mpa_parameters) return;
  const Sent& initiator = flow.sent_by(Role::initiator);
  const bool has_rtr = mpa_parameters->rtr != trace::print_rtr_types({});
  const StreamEvent* first = flow.sent_by(Role::responder).find(StreamEvent::Kind::first_fpdu);
  if (first == nullptr ||
      first->stamp.acknowledged > initiator.find(StreamEvent::Kind::opening)->end) {
    return;
  }
  ends.responder.sent_too_early = initiator.fpdus == 0 && initiator.all_headers_seen;
  record_note(ends.responder,
              has_rtr
                  ? "The responder sent first, without waiting for the ready-to-receive message."
                  : "The responder sent first although no ready-to-receive message was agreed. "
                    "RFC 5044 has it wait for the initiator.");
}

void check_rtr(const Flow& flow, End& initiator) {
  const Sent& sent = flow.sent_by(Role::initiator);
  const std::optional<cm::MpaFrame>& reply = initiator.reply;
  if (!reply || !reply->enhanced || !reply->enhanced->peer_to_peer || !sent.first_message ||
      sent.fpdus == 0 || flow.sent_by(Role::responder).fpdus != 0) {
    return;
  }
  const auto& [header, is_empty, has_stag_zero] = *sent.first_message;
  const RtrTypes agreed = reply->enhanced->rtr;
  const bool is_write = header.opcode == wire::Opcode::write;
  const bool is_read = header.opcode == wire::Opcode::read_request;
  const bool fits = is_empty && (is_write ? agreed.write : is_read ? agreed.read : agreed.send);
  // With more messages behind it, the STag is to blame only if the Terminate quotes it.
  const std::optional<wire::Terminate>& terminate = flow.sent_by(Role::responder).terminate;
  const bool is_blamed = sent.fpdus == 1 || (terminate && terminate->offender == header);
  if (fits && !(has_stag_zero && is_blamed)) return;
  const char* type = is_write ? "Write" : is_read ? "Read" : "Send";
  initiator.doubtful_rtr = {
      fmt::format(fmt::runtime(is_empty ? "an empty {}" : "a {} with data"), type), fits};
}

// Two of our own ends need no such limit.
void note_long_fpdus(const Sent& own, const Sent& peers, End& end) {
  if (!own.mss || !peers.mss || (own.is_ours && peers.is_ours)) return;
  const std::size_t mss = std::min(*own.mss, *peers.mss);
  if (own.longest_fpdu <= mss) return;
  record_note(end, fmt::format("It sent an FPDU of {} bytes, although the MSS is {}. Some adapters "
                               "need each FPDU to fit one TCP segment.",
                               own.longest_fpdu, mss));
}

void note_silence(const Sent& own, const Sent& peers, End& end) {
  // Chance may take a segment twice, and then the capture may end.
  constexpr unsigned kRepeatsThatFail = 3;
  if (!own.last_retransmission || !peers.last_packet) return;
  if (own.repeated && own.repeated->times >= kRepeatsThatFail)
    end.stuck_segment = {own.repeated->size, *peers.last_packet > own.repeated->since};
  const auto silence = *own.last_retransmission - *peers.last_packet;
  if (silence < std::chrono::seconds{1}) return;
  record_note(end, fmt::format("It was still retransmitting {} after the peer's last packet.",
                               duration_text(silence)));
}

void note_flaws(const Sent& sent, End& end) {
  if (!sent.last_packet) return record_note(end, "The capture has none of this end's packets.");
  if (sent.bytes_in_holes != 0) {
    record_note(end, fmt::format("The capture has a hole: it lacks {} that this end sent, so "
                                 "messages may be missing from the counts.",
                                 counted(sent.bytes_in_holes, "byte")));
  }
  if (sent.bytes_cut_off != 0) {
    record_note(
        end,
        fmt::format("The capture's snap length cut off {} that this end sent{}.",
                    counted(sent.bytes_cut_off, "byte"),
                    sent.all_headers_seen ? "" : ", so messages may be missing from the counts"));
  }
  if (sent.opening.lacks_private_data()) {
    record_note(end, "The capture has only the start of this end's private data.");
  }
}

}  // namespace

void record_frame_between(const cm::MpaFrame& frame, Timestamp time, End& sender, End& receiver) {
  record_frame(sender, time, true, frame);
  record_frame(receiver, time, false, frame);
}

void record_terminate_between(const Sent& sent, Timestamp time, End& sender, End& receiver) {
  if (!sent.terminate) return record_note(sender, "The capture lacks the cause in its Terminate.");
  Terminate terminate{.violation = sent.terminate->violation,
                      .siw_layout = sent.terminate->siw_layout};
  if (const auto& header = sent.terminate->offender)
    terminate.offender = offender_in_words(*header);
  record_terminate(receiver, time, terminate);
  terminate.sent = true;
  record_terminate(sender, time, terminate);
  if (terminate.siw_layout) {
    record_note(sender,
                "Its Terminate has the bit layout of Linux siw, not that of RFC 5040, so other "
                "decoders show other values.");
  }
}

void record_violation(wire::Violation violation, Timestamp time, End& receiver) {
  record_moment(receiver, {time, Moment::Kind::trouble, "a bad FPDU", wire::describe(violation)});
  record_note(receiver, fmt::format("It was sent a bad FPDU: {}.", wire::describe(violation)));
  receiver.bad_fpdu = violation;
}

void record_totals(const Flow& flow, Ends& ends) {
  for (const Role role : {Role::initiator, Role::responder}) {
    record_mpa_parameters(flow, role, ends.of(role));
    record_work(flow.sent_by(role), flow.sent_by(other_than(role)), ends.of(role));
    note_silence(flow.sent_by(role), flow.sent_by(other_than(role)), ends.of(role));
    note_long_fpdus(flow.sent_by(role), flow.sent_by(other_than(role)), ends.of(role));
    note_flaws(flow.sent_by(role), ends.of(role));
  }
  note_who_spoke_first(flow, ends);
  check_rtr(flow, ends.initiator);
  if (!flow.shows_roles()) {
    record_note(ends.initiator,
                "The capture starts in mid-connection. This end is taken for the initiator because "
                "it has the higher port.");
  }
}

}  // namespace iwarp::tools::captures
