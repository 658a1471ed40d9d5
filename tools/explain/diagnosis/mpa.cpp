// Causes in the MPA exchange: the two sides do not speak alike, or cannot agree.
#include "cm/mpa_negotiation.hpp"
#include "tools/explain/diagnosis/rules.hpp"
#include "trace/format.hpp"

namespace iwarp::tools::rules {
namespace {

using cm::MpaError;

// Linux siw reads no longer a frame, whatever RFC 5044 allows.
constexpr std::size_t kSiwPrivateDataLimit = 256;
constexpr std::size_t kEnhancementBytes = 4;

// The end that got such a frame.
const End* receiver_of(const Case& c, MpaError problem) {
  for (const End* end : c.connection.ends()) {
    if (end->bad_frame && end->bad_frame->problem == problem) return end;
  }
  return nullptr;
}

std::string sender_to(const Case& c, const End& receiver) {
  return c.who(other_than(*receiver.role));
}

template <typename Field>
Field header_field(const End& receiver, std::size_t offset) {
  const std::vector<std::byte>& header = receiver.bad_frame->start;
  return header.size() < offset + sizeof(Field) ? 0 : load_be<Field>(header, offset);
}

const char* protocol_that_begins(Bytes start) {
  const std::string_view text{reinterpret_cast<const char*>(start.data()), start.size()};
  for (const char* word : {"GET ", "HEAD ", "POST ", "PUT ", "OPTIONS ", "HTTP/"}) {
    if (text.starts_with(word)) return "HTTP";
  }
  if (text.starts_with("SSH-")) return "SSH";
  return text.starts_with("\x16\x03") || text.starts_with("\x15\x03") ? "TLS" : nullptr;
}

bool was_terminated_with(const Case& c, wire::Violation violation) {
  const Terminate* terminate = c.connection.find(&End::terminate);
  // Adapters give MPA errors type 3.
  return terminate != nullptr && terminate->violation.layer == violation.layer &&
         terminate->violation.code == violation.code &&
         (violation.layer == wire::Violation::mpa || terminate->violation.type == violation.type);
}

bool both_are_enhanced(const Case& c) {
  return c.request != nullptr && c.request->enhanced && c.reply != nullptr && c.reply->enhanced &&
         c.reply->kind == cm::MpaFrame::Kind::reply;
}

// The initiator left at the sight of an accepting reply, before any message.
bool initiator_refused_reply(const Case& c) {
  if (c.request == nullptr || c.reply == nullptr || c.reply->kind != cm::MpaFrame::Kind::reply) {
    return false;
  }
  return is_failure(c.outcome) && !c.was_established();
}

}  // namespace

Verdict not_iwarp(const Case& c) {
  if (c.outcome != Outcome::not_iwarp) return std::nullopt;
  const End& receiver = *c.witness;
  std::string said;
  if (receiver.bad_frame) {
    said = ": it began with " + quoted(receiver.bad_frame->start);
    if (const char* protocol = protocol_that_begins(receiver.bad_frame->start)) {
      said += fmt::format(", which is {}", protocol);
    }
  }
  return Finding{
      sender_to(c, receiver) + " does not speak iWARP" + said,
      receiver.role == Role::responder
          ? "Some other client, or a port scan, has found this port. The listener is fine."
          : "Another service has this port: check the address and the port."};
}

Verdict mpa_revision(const Case& c) {
  constexpr const char* advice =
      "Have both sides use one revision: `--mpa-revision` here, or the driver's setting.";
  if (const End* receiver = receiver_of(c, MpaError::unsupported_revision)) {
    return Finding{
        fmt::format("{} sent MPA revision {}, which {} does not support", sender_to(c, *receiver),
                    header_field<std::uint8_t>(*receiver, 17), c.who(*receiver)),
        advice, Outcome::protocol_error};
  }
  if (!initiator_refused_reply(c) || c.reply->revision == c.request->revision) return std::nullopt;
  return Finding{
      fmt::format("{} asked for MPA revision {}, and left when {} answered in revision {}",
                  c.who(Role::initiator), c.request->revision, c.who(Role::responder),
                  c.reply->revision),
      advice, Outcome::protocol_error};
}

Verdict private_data_too_long(const Case& c) {
  constexpr const char* advice =
      "Send less. MPA holds 512 bytes, or 508 in revision 2; Linux siw takes 256, or 252.";
  if (const End* receiver = receiver_of(c, MpaError::private_data_too_long)) {
    return Finding{fmt::format("{} announced {} bytes of private data, and MPA allows 512",
                               sender_to(c, *receiver), header_field<std::uint16_t>(*receiver, 18)),
                   advice, Outcome::protocol_error};
  }
  for (const End* end : c.connection.ends()) {
    const std::size_t offered = end->application.offered_private_data.value_or(0);
    const bool went_out = (end->role == Role::initiator ? end->request : end->reply).has_value();
    if (offered > cm::private_data_limit(true) && !went_out && !end->entered(State::syn_sent)) {
      return Finding{
          fmt::format("{} tried to send {} bytes of private data, more than an MPA frame "
                      "holds",
                      c.who(*end), offered),
          advice, Outcome::local_error};
    }
  }
  if (c.request == nullptr || c.reply != nullptr || c.outcome != Outcome::reset)
    return std::nullopt;
  const std::size_t size = c.request->private_data.size();
  if (size + (c.request->enhanced ? kEnhancementBytes : 0) <= kSiwPrivateDataLimit ||
      (c.responder != nullptr && c.responder->process)) {
    return std::nullopt;
  }
  return Finding{fmt::format("{} closed without an answer to a request with {} bytes of private "
                             "data, which is more than some stacks take",
                             c.who(Role::responder), size),
                 advice};
}

Verdict mpa_malformed(const Case& c) {
  if (const End* receiver = receiver_of(c, MpaError::wrong_direction)) {
    return Finding{
        fmt::format("{} sent an MPA {} where {} was due", sender_to(c, *receiver),
                    receiver->role == Role::initiator ? "request" : "reply",
                    receiver->role == Role::initiator ? "the reply" : "a request"),
        "One side must listen and the other connect. An echo server also looks like this."};
  }
  const End* receiver = receiver_of(c, MpaError::enhancement_cut_short);
  if (receiver == nullptr) return std::nullopt;
  return Finding{
      sender_to(c, *receiver) + " sent an enhanced MPA frame with no room for IRD and ORD",
      "Its stack breaks RFC 6581. Try MPA revision 1."};
}

Verdict ird_ord(const Case& c) {
  if (!both_are_enhanced(c) || !was_terminated_with(c, wire::kInsufficientIrd)) return std::nullopt;
  return Finding{fmt::format("{} wants an ORD of {}, and {} cannot raise its IRD of {} that far",
                             c.who(Role::responder), c.reply->enhanced->ord, c.who(Role::initiator),
                             c.request->enhanced->ird),
                 "Lower the responder's initiator_depth to the initiator's responder_resources."};
}

Verdict peer_to_peer(const Case& c) {
  if (!initiator_refused_reply(c) && !was_terminated_with(c, wire::kNoMatchingRtr))
    return std::nullopt;
  if (!both_are_enhanced(c)) return std::nullopt;
  const bool asked = c.request->enhanced->peer_to_peer;
  if (asked == c.reply->enhanced->peer_to_peer) return std::nullopt;
  return Finding{fmt::format("{} {} peer-to-peer mode, but the reply of {} {}",
                             c.who(Role::initiator), asked ? "asked for" : "did not ask for",
                             c.who(Role::responder), asked ? "declines it" : "demands it"),
                 "Switch it on or off at both sides: `--rtr` here, or the driver's setting.",
                 c.outcome == Outcome::terminated ? kAsSeen : Outcome::protocol_error};
}

Verdict rtr_type(const Case& c) {
  if (!both_are_enhanced(c) || !c.reply->enhanced->peer_to_peer ||
      (!initiator_refused_reply(c) && !was_terminated_with(c, wire::kNoMatchingRtr))) {
    return std::nullopt;
  }
  const RtrTypes offered = c.request->enhanced->rtr;
  const RtrTypes chosen = c.reply->enhanced->rtr;
  if ((offered.send && chosen.send) || (offered.write && chosen.write) ||
      (offered.read && chosen.read)) {
    return std::nullopt;
  }
  return Finding{fmt::format("{} offered {} as the ready-to-receive message, and {} wants {}",
                             c.who(Role::initiator), trace::print_rtr_types(offered),
                             c.who(Role::responder), trace::print_rtr_types(chosen)),
                 "Offer that type too, with `--rtr` here or the driver's setting.",
                 c.outcome == Outcome::terminated ? kAsSeen : Outcome::protocol_error};
}

Verdict markers_refused(const Case& c) {
  const bool application_said_no = c.responder != nullptr && c.responder->process;
  if (c.outcome != Outcome::rejected || c.request == nullptr || !c.request->markers ||
      application_said_no || c.reply == nullptr || !c.reply->private_data.empty()) {
    return std::nullopt;
  }
  return Finding{
      fmt::format("{} asked for markers, and {} rejected the request with no reason",
                  c.who(Role::initiator), c.who(Role::responder)),
      "Try without markers (`--no-markers` here): Linux siw, for one, always rejects them."};
}

}  // namespace iwarp::tools::rules
