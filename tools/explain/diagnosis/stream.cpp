// Causes in the stream of FPDUs: damage, the ready-to-receive message, and Terminates.
#include "tools/explain/diagnosis/rules.hpp"
#include "trace/format.hpp"

namespace iwarp::tools::rules {
namespace {

using wire::Violation;

bool is_mpa_error(Violation seen, Violation sought) {
  return seen.layer == Violation::mpa && seen.code == sought.code;
}

// The side that received the damaged FPDU.
std::optional<Role> receiver_of(const Case& c, Violation damage) {
  const Terminate* terminate = c.connection.find(&End::terminate);
  if (terminate != nullptr && is_mpa_error(terminate->violation, damage)) {
    return c.connection.terminated_by();
  }
  for (const End* end : c.connection.ends()) {
    if (end->bad_fpdu && is_mpa_error(*end->bad_fpdu, damage)) return end->role;
  }
  return std::nullopt;
}

Verdict damaged_fpdu(const Case& c, Violation damage, const char* what, const char* advice) {
  const std::optional<Role> receiver = receiver_of(c, damage);
  if (!receiver) return std::nullopt;
  const bool was_terminated = c.connection.terminated_by().has_value();
  return Finding{
      fmt::format("an FPDU from {} had {}{}", c.who(other_than(*receiver)), what,
                  was_terminated ? ", so " + c.who(*receiver) + " sent a Terminate" : ""),
      advice, was_terminated ? Outcome::terminated : Outcome::protocol_error};
}

const char* advice_on(Violation violation) {
  if (violation == wire::kNoBuffer) {
    return "Post receives, large enough, before the peer can send, and keep its ORD within this "
           "side's IRD.";
  }
  if (violation == wire::kMessageTooLong) return "Post larger receives, or send less at a time.";
  if (violation == wire::kSourceOutOfBounds || violation == wire::kSinkOutOfBounds) {
    return "Compare the request's remote address and length with the region that was registered.";
  }
  if (wire::is_protection_error(violation)) {
    return "Check the rkey, that its region is still registered in the queue pair's protection "
           "domain, and that it has remote access of this kind.";
  }
  if (violation.layer == Violation::rdmap && violation.type == 0) {
    return "The cause is at the Terminate's sender: look for its first failed completion, or for "
           "a completion queue that overflowed.";
  }
  return "One of the two stacks breaks the RFCs here. A packet capture shows which.";
}

// The numbers that a Terminate for want of a buffer may be about.
std::string read_depths(const Case& c, Role sender) {
  const End* end = c.connection.end(sender);
  const End* peer = c.connection.end(other_than(sender));
  if (end == nullptr || !end->mpa_parameters || !end->mpa_parameters->ird) return {};
  const bool knows_ord = peer != nullptr && peer->mpa_parameters && peer->mpa_parameters->ord;
  if (!knows_ord || *peer->mpa_parameters->ord <= *end->mpa_parameters->ird) return {};
  return fmt::format("; its IRD is {} and the peer's ORD is {}", *end->mpa_parameters->ird,
                     *peer->mpa_parameters->ord);
}

// The responder answered it with a Terminate or a reset.
const DoubtfulRtr* refused_rtr(const Case& c) {
  if (c.initiator == nullptr || !c.initiator->doubtful_rtr) return nullptr;
  const std::optional<EndStatus>& end_status = c.initiator->end_status;
  const bool was_refused =
      c.connection.terminated_by() == Role::responder ||
      (c.outcome == Outcome::reset && end_status && end_status->input == Input::rst);
  return was_refused ? &*c.initiator->doubtful_rtr : nullptr;
}

}  // namespace

Verdict bad_crc(const Case& c) {
  return damaged_fpdu(c, wire::kBadCrc, "a wrong CRC",
                      "Either the sender changed a buffer before its request completed, or the "
                      "path corrupts data that TCP's checksum lets through.");
}

Verdict bad_marker(const Case& c) {
  return damaged_fpdu(c, wire::kBadMarker, "a marker that is misplaced",
                      "The two stacks disagree about markers, or a proxy shifts the stream. Try "
                      "without them.");
}

Verdict terminated(const Case& c) {
  const Terminate* terminate = c.connection.find(&End::terminate);
  if (terminate == nullptr) return std::nullopt;
  const Role sender = *c.connection.terminated_by();
  const Violation violation = terminate->violation;
  std::string summary = fmt::format("{} sent Terminate {}: {}", c.who(sender),
                                    numbers_of(violation), wire::describe(violation));
  if (!terminate->offender.empty()) summary += fmt::format(" ({})", terminate->offender);
  if (violation == wire::kNoBuffer) summary += read_depths(c, sender);
  return Finding{std::move(summary), advice_on(violation),
                 c.outcome == Outcome::protocol_error ? kAsSeen : Outcome::terminated};
}

// A Terminate that names the same mistake says as much.
Verdict bad_fpdu(const Case& c) {
  const Terminate* terminate = c.connection.find(&End::terminate);
  for (const End* end : c.connection.ends()) {
    if (!end->bad_fpdu || (terminate != nullptr && terminate->violation == *end->bad_fpdu))
      continue;
    return Finding{fmt::format("{} sent a malformed FPDU: {}", c.who(other_than(*end->role)),
                               wire::describe(*end->bad_fpdu)),
                   "Its stack breaks RFC 5040 or 5041, or follows a draft from before them. Look "
                   "for a setting or an update of its firmware.",
                   terminate != nullptr ? Outcome::terminated : Outcome::protocol_error};
  }
  return std::nullopt;
}

Verdict wrong_rtr(const Case& c) {
  const DoubtfulRtr* rtr = refused_rtr(c);
  if (rtr == nullptr || rtr->is_of_agreed_type) return std::nullopt;
  return Finding{
      fmt::format("{} began with {}, although the ready-to-receive message that was "
                  "agreed is {}, so {} ended the connection",
                  c.who(Role::initiator), rtr->sent, trace::print_rtr_types(c.reply->enhanced->rtr),
                  c.who(Role::responder)),
      "Its stack breaks RFC 6581. Have the responder choose the type that it sends, or "
      "switch peer-to-peer mode off."};
}

Verdict rtr_stag_zero(const Case& c) {
  const DoubtfulRtr* rtr = refused_rtr(c);
  if (rtr == nullptr || !rtr->is_of_agreed_type) return std::nullopt;
  return Finding{fmt::format("the ready-to-receive message of {}, {}, had STag 0, and {} ended the "
                             "connection",
                             c.who(Role::initiator), rtr->sent, c.who(Role::responder)),
                 "The STag of an empty message is not to be checked, but some adapters refuse 0. "
                 "Use another type of ready-to-receive message, or a driver that sends another "
                 "STag."};
}

}  // namespace iwarp::tools::rules
