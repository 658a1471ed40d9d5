// What RFC 5044 and RFC 6581 require of a reply.
#include <fmt/format.h>

#include "tools/common/words.hpp"
#include "tools/probe/opening.hpp"

namespace iwarp::tools::probe {
namespace {

using Enhancement = cm::MpaFrame::Enhancement;

void judge_format(const Opening& opening, Report& report) {
  if (!opening.error) {
    if (opening.answer != Answer::garbled) return;
    return report.depart(rule::kReplyLength, fmt::format("the connection ended {} into the reply",
                                                         counted(opening.bytes.size(), "byte")));
  }
  switch (*opening.error) {
    case cm::MpaError::not_mpa:
    case cm::MpaError::wrong_direction:
      return report.depart(rule::kReplyKey, "a request was answered with " + quoted(opening.bytes));
    case cm::MpaError::unsupported_revision:
      return report.depart(rule::kReplyRevision,
                           fmt::format("a reply has revision {}", opening.revision()));
    case cm::MpaError::private_data_too_long:
      return report.depart(
          rule::kReplyLength,
          fmt::format("a reply announces {} bytes of private data, over 512", opening.length()));
    case cm::MpaError::enhancement_cut_short:
      return report.depart(
          rule::kEnhancedFormat,
          fmt::format("a {} has the enhanced flag, but no room for the IRD and the ORD",
                      opening.answer == Answer::rejected ? "reject" : "reply"));
  }
}

void judge_flags(const Opening& opening, Report& report) {
  if (const int reserved = opening.flags() & mpa::kReservedFlags; reserved != 0) {
    report.depart(rule::kReplyReservedBits,
                  fmt::format("a reply has the reserved bits {:#04x} set", reserved));
  }
  if (opening.revision() == 1 && (opening.flags() & mpa::kEnhancedFlag) != 0) {
    report.depart(rule::kEnhancedFormat, "a revision 1 reply has the enhanced flag");
  }
}

void judge_enhancement(const cm::MpaFrame& request, const cm::MpaFrame& reply, Report& report) {
  if (request.enhanced.has_value() == reply.enhanced.has_value()) return;
  report.depart(rule::kEnhancedMismatch,
                fmt::format("{} request got {} {}", request.enhanced ? "an enhanced" : "a plain",
                            reply.enhanced ? "an enhanced" : "a plain",
                            reply.kind == cm::MpaFrame::Kind::reject ? "reject" : "reply"));
}

// An IRD below the request's ORD is allowed: the initiator lowers its ORD.
void judge_depths(const Enhancement& request, const Enhancement& reply, Report& report) {
  if (reply.ord != cm::kUnnegotiated && reply.ord > request.ird) {
    report.depart(rule::kOrdAboveIrd, fmt::format("an IRD of {} was answered with an ORD of {}",
                                                  request.ird, reply.ord));
  }
  if ((request.ord == cm::kUnnegotiated && reply.ird != cm::kUnnegotiated) ||
      (request.ird == cm::kUnnegotiated && reply.ord != cm::kUnnegotiated)) {
    report.depart(rule::kUnnegotiatedDepth,
                  fmt::format("0x3FFF (do not negotiate) was answered with IRD {} and ORD {}",
                              reply.ird, reply.ord));
  }
}

void judge_mode(const Enhancement& request, const Opening& opening, Report& report) {
  const Enhancement& reply = *opening.reply->enhanced;
  if (request.peer_to_peer != reply.peer_to_peer) {
    report.depart(rule::kModeMismatch, request.peer_to_peer
                                           ? "a peer-to-peer request got a client-server reply"
                                           : "a client-server request got a peer-to-peer reply");
  }
  if (reply.peer_to_peer && !reply.rtr.any()) {
    report.depart(rule::kNoRtrType, "a peer-to-peer reply marks no RTR type");
  }
  if (!reply.peer_to_peer &&
      (load_be<std::uint32_t>(opening.bytes, mpa::kHeaderSize) & mpa::kRtrFlags) != 0) {
    report.depart(rule::kStrayRtrType, "a client-server reply marks an RTR type");
  }
}

}  // namespace

void judge_reply(const cm::MpaFrame& request, const Opening& opening, Report& report) {
  judge_format(opening, report);
  if (opening.has_header()) judge_flags(opening, report);
  if (!opening.reply) return;
  judge_enhancement(request, *opening.reply, report);
  // A reject may state the terms that the listener would have needed.
  if (opening.answer == Answer::accepted && request.enhanced && opening.reply->enhanced) {
    judge_depths(*request.enhanced, *opening.reply->enhanced, report);
    judge_mode(*request.enhanced, opening, report);
  }
}

}  // namespace iwarp::tools::probe
