// Causes in the stream of FPDUs: damage, Terminates and failed work.
#include "tools/explain/diagnosis/program_view.hpp"
#include "tools/explain/diagnosis/rules.hpp"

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
      advice, was_terminated ? "terminated" : "protocol_error"};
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
  if (end == nullptr || !end->terms || !end->terms->ird) return {};
  const bool knows_ord = peer != nullptr && peer->terms && peer->terms->ord;
  if (!knows_ord || *peer->terms->ord <= *end->terms->ird) return {};
  return fmt::format("; its IRD is {} and the peer's ORD is {}", *end->terms->ird,
                     *peer->terms->ord);
}

const char* meaning_of_failure(std::string_view name) {
  if (name == "IBV_WC_LOC_PROT_ERR") return "a request's lkey does not cover its buffer";
  if (name == "IBV_WC_LOC_LEN_ERR") return "a message was longer than its buffer";
  if (name == "IBV_WC_REM_ACCESS_ERR") return "the peer denied access to its memory";
  if (name == "IBV_EVENT_QP_ACCESS_ERR") return "the peer asked for memory that it may not use";
  if (name == "IBV_EVENT_QP_REQ_ERR") return "the peer sent a request that is not valid";
  if (name == "IBV_WC_RETRY_EXC_ERR") return "the peer was gone";
  if (name == "IBV_WC_RNR_RETRY_EXC_ERR") return "the peer posted no receive in time";
  if (name == "IBV_WC_MW_BIND_ERR") return "a memory window could not be bound or invalidated";
  return "its queue pair failed";
}

bool is_requesters_own(std::string_view failure) {
  return failure.starts_with("IBV_WC_LOC_") || failure == "IBV_WC_MW_BIND_ERR" ||
         failure == "IBV_WC_RNR_RETRY_EXC_ERR";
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
                 c.outcome == "protocol_error" ? "" : "terminated"};
}

// A Terminate says more, unless all it says is that its sender failed.
Verdict work_failed(const Case& c) {
  const Terminate* terminate = c.connection.find(&End::terminate);
  if (terminate != nullptr && terminate->violation != wire::kLocalFailure) return std::nullopt;
  const bool was_terminated = c.outcome == "terminated";
  for (const End* end : c.connection.ends()) {
    const ProgramEvent* failure = queue_pair_failure(*end);
    if (failure == nullptr || (terminate != nullptr && !failure->name.starts_with("IBV_WC_"))) {
      continue;
    }
    // Between our own ends these need no Terminate, and the connection may close in order.
    if (!was_terminated && (is_failure(c.outcome) || !is_requesters_own(failure->name))) continue;
    return Finding{
        fmt::format("{} got {}: {}", c.who(*end), failure->name, meaning_of_failure(failure->name)),
        failure->name == "IBV_WC_RNR_RETRY_EXC_ERR"
            ? "Post receives before the peer sends, or set rnr_retry to 7, which waits for ever."
            : "Check the keys, addresses and lengths of that request. All later ones are only "
              "flushed.",
        was_terminated ? "" : "local_error"};
  }
  return std::nullopt;
}

}  // namespace iwarp::tools::rules
