// Causes that stop a reliable queue pair's send queue, and notes on what it recovered from.
#include <fmt/ranges.h>

#include "tools/explain/diagnosis/advice.hpp"
#include "tools/explain/diagnosis/program_view.hpp"
#include "tools/explain/diagnosis/rules.hpp"

namespace iwarp::tools::rules {
namespace {

using Answer = Stall::Answer;

// A stalled end, and the words for it.
struct Stalled {
  const End* end;
  const QueuePairFacts* queue_pair;
  const Stall* stall;
  std::string requester;
  std::string responder;
  std::string request;  // "a Write of 64 bytes (PSN 7, rkey 0x12)"

  // "the initiator sent a Write (PSN 7) 6 times in 340 ms"
  std::string tries() const {
    return fmt::format("{} sent {} {} times in {}", requester, request, stall->tries,
                       duration_text(stall->lasted));
  }
};

std::string request_text(const Stall& stall) {
  if (!stall.request) return fmt::format("the request with PSN {}", stall.psn);
  const WorkRequest& request = *stall.request;
  std::string text = request.operation == Operation::atomic ? "an " : "a ";
  text += name_of(request.operation);
  if (request.length) text += " of " + counted(*request.length, "byte");
  text += fmt::format(" (PSN {}", stall.psn);
  if (stall.answer == Answer::access_error && request.rkey && request.address) {
    text += fmt::format(", rkey {:#x}, address {:#x}", *request.rkey, *request.address);
  }
  return text + ')';
}

std::optional<Stalled> stalled_at(const Case& c, const End& end) {
  const std::optional<Stall>& stall = end.queue_pair->sent.stall;
  if (!stall) return std::nullopt;
  return Stalled{&end,       &*end.queue_pair,       &*stall,
                 c.who(end), c.who(*c.peer_of(end)), request_text(*stall)};
}

std::optional<Stalled> failed_on(const Case& c, Answer answer) {
  for (const End* end : c.connection.ends()) {
    std::optional<Stalled> found = stalled_at(c, *end);
    // A trace shows the end of retries that the capture was too short for.
    if (found && found->stall->answer == answer &&
        (found->stall->is_final || queue_pair_failure(*end) != nullptr)) {
      return found;
    }
  }
  return std::nullopt;
}

// What a trace shows counts for more than what the wire implies.
std::string status_text(const Stalled& stalled, const char* status) {
  const ProgramEvent* failure = queue_pair_failure(*stalled.end);
  if (failure != nullptr && failure->is_completion()) {
    return "its program got " + failure->name;
  }
  return fmt::format("the request ends in {}", status);
}

Finding retries_exceeded(const Stalled& stalled, const std::string& what, std::string advice) {
  return {fmt::format("{}: {}", what, status_text(stalled, "IBV_WC_RETRY_EXC_ERR")),
          std::move(advice), Outcome::timed_out};
}

Verdict refusal(const Case& c, Answer answer, const char* nak, const char* status,
                const char* advice) {
  const std::optional<Stalled> stalled = failed_on(c, answer);
  if (!stalled) return std::nullopt;
  return Finding{
      fmt::format("{} sent {}, and {} refused it with a NAK for {}: {}", stalled->requester,
                  stalled->request, stalled->responder, nak, status_text(*stalled, status)),
      advice, Outcome::terminated};
}

std::string advice_on_size(const Stalled& stalled) {
  if (const auto mtu = stalled.queue_pair->reported_mtu) {
    return fmt::format(
        "ICMP says that the path's MTU is {}. Lower the interfaces' MTU to that, or "
        "path_mtu to what fits in it, or raise the MTU of the path.",
        *mtu);
  }
  return "To test the path's MTU, send a message of a few bytes, or `ping -M do -s SIZE` with the "
         "interface's MTU less 48.";
}

std::string loss_note(const Case& c, const End& end) {
  const SendQueueFacts& sent = end.queue_pair->sent;
  const bool has_recovered =
      !sent.stall && !c.peer_of(end)->queue_pair->is_left_out && sent.acknowledged;
  std::vector<std::string> signs;
  if (sent.sequence_naks != 0) signs.push_back(counted(sent.sequence_naks, "sequence NAK"));
  if (sent.rnr_naks != 0) signs.push_back(counted(sent.rnr_naks, "RNR NAK"));
  std::string text =
      fmt::format("{} {} sent again for the requests of {}", counted(sent.retransmitted, "packet"),
                  sent.retransmitted == 1 ? "was" : "were", c.who(end));
  if (sent.retransmitted == 0) text = fmt::format("the requests of {} were held up", c.who(end));
  if (!signs.empty()) text += fmt::format(", after {}", fmt::join(signs, " and "));
  if (!has_recovered) return text;
  const bool was_loss = sent.sequence_naks != 0 || sent.rnr_naks == 0;
  if (sent.rnr_naks == 0) return text + ": packets were lost or late, and it recovered";
  return text + fmt::format(": {} posted receives late, {}and it recovered", c.who(*c.peer_of(end)),
                            was_loss ? "packets were lost, " : "");
}

std::optional<std::string> congestion_note(const Case& c, const End& end) {
  const QueuePairFacts& queue_pair = *end.queue_pair;
  std::vector<std::string> signs;
  if (queue_pair.ecn_marks != 0) {
    signs.push_back(fmt::format("{} of its packets had an ECN mark", queue_pair.ecn_marks));
  }
  if (queue_pair.cnps != 0) {
    signs.push_back(fmt::format("it was told to slow down by {}", counted(queue_pair.cnps, "CNP")));
  }
  if (signs.empty()) return std::nullopt;
  return fmt::format("the path from {} was congested: {}", c.who(end), fmt::join(signs, ", and "));
}

std::optional<std::string> stall_note(const Case& c, const End& end) {
  const std::optional<Stalled> stalled = stalled_at(c, end);
  if (!stalled || stalled->stall->is_final || queue_pair_failure(end) != nullptr) {
    return std::nullopt;
  }
  if (stalled->stall->answer == Answer::not_recorded) {
    return stalled->tries() +
           ". The capture has nothing from the peer, so it does not show whether that was not "
           "ready or did not answer";
  }
  return fmt::format("{} of {} was {} when the capture ended", stalled->request, stalled->requester,
                     stalled->stall->answer == Answer::rnr_nak ? "waiting for a receive"
                                                               : "still being sent again");
}

}  // namespace

Verdict remote_access_error(const Case& c) {
  return refusal(c, Answer::access_error, "a remote access error", "IBV_WC_REM_ACCESS_ERR",
                 kAdviceOnAccess);
}

Verdict invalid_request(const Case& c) {
  return refusal(c, Answer::invalid_request, "an invalid request", "IBV_WC_REM_INV_REQ_ERR",
                 kAdviceOnInvalidRequest);
}

Verdict remote_operation_error(const Case& c) {
  return refusal(c, Answer::operational_error, "a remote operational error", "IBV_WC_REM_OP_ERR",
                 kAdviceOnOperationalError);
}

Verdict receiver_not_ready(const Case& c) {
  const std::optional<Stalled> stalled = failed_on(c, Answer::rnr_nak);
  if (!stalled) return std::nullopt;
  return Finding{
      fmt::format("{} had no receive posted for {}, and after {} {} tried no more: {}",
                  stalled->responder, stalled->request, counted(stalled->stall->tries, "RNR NAK"),
                  stalled->requester, status_text(*stalled, "IBV_WC_RNR_RETRY_EXC_ERR")),
      kAdviceOnRnr, Outcome::terminated};
}

Verdict waiting_for_receive(const Case& c) {
  if (!c.connection.has_queue_pairs()) return std::nullopt;
  for (const End* end : c.connection.ends()) {
    const std::optional<Stalled> stalled = stalled_at(c, *end);
    if (!stalled || stalled->stall->answer != Answer::rnr_nak || stalled->stall->is_final ||
        stalled->stall->lasted < kLongWait) {
      continue;
    }
    return Finding{
        fmt::format("{} had no receive posted for {}, and answered it with {} in {}: "
                    "it never completed",
                    stalled->responder, stalled->request, counted(stalled->stall->tries, "RNR NAK"),
                    duration_text(stalled->stall->lasted)),
        "Find out why that program posts no receive. With an rnr_retry of 7 the sender "
        "waits for ever, and gets no error.",
        cm_closed(c) ? Outcome::closed : Outcome::open};
  }
  return std::nullopt;
}

Verdict psn_mismatch(const Case& c) {
  const std::optional<Stalled> stalled = failed_on(c, Answer::other_psn);
  if (!stalled) return std::nullopt;
  return retries_exceeded(
      *stalled,
      fmt::format("the PSNs disagree. {}, but {} answered for PSN {}, which was never sent",
                  capitalised(stalled->tries()), stalled->responder, stalled->stall->answered_psn),
      "Each side's sq_psn must be the other's rq_psn. Check what they exchanged, and that neither "
      "queue pair was reset alone.");
}

Verdict answers_lost(const Case& c) {
  const std::optional<Stalled> stalled = failed_on(c, Answer::ack);
  if (!stalled) return std::nullopt;
  return retries_exceeded(
      *stalled,
      fmt::format("{} although {} answered, so the answers did not reach its queue pair",
                  stalled->tries(), stalled->responder),
      "Check the dest_qp_num and the GID that the answering side was given, and the way back. " +
          (stalled->stall->unproven_size ? advice_on_size(*stalled)
                                         : "A capture at the sender shows whether they arrive."));
}

Verdict packet_lost(const Case& c) {
  const std::optional<Stalled> stalled = failed_on(c, Answer::sequence_nak);
  if (!stalled) return std::nullopt;
  return retries_exceeded(
      *stalled,
      fmt::format("{} got later packets but never the one with PSN {}, as on a path that drops "
                  "large packets. {}",
                  stalled->responder, stalled->stall->answered_psn, capitalised(stalled->tries())),
      advice_on_size(*stalled) + " If that passes, look at the switches' drop counters.");
}

Verdict peer_stopped_answering(const Case& c) {
  const std::optional<Stalled> stalled = failed_on(c, Answer::none);
  if (!stalled) return std::nullopt;
  const End& peer = *c.peer_of(*stalled->end);
  const bool had_answered = stalled->queue_pair->sent.acknowledged ||
                            peer.queue_pair->sent.packets != 0 || (peer.cm && peer.cm->id);
  if (!had_answered) return std::nullopt;
  std::string advice =
      "Its queue pair was destroyed or failed, its process ended, or a link went down: look at how "
      "that side ended.";
  if (stalled->stall->unproven_size) {
    advice +=
        " No packet this large had got through, so a path that drops large packets looks the "
        "same. " +
        advice_on_size(*stalled);
  }
  return retries_exceeded(
      *stalled,
      fmt::format("{} stopped answering. {}", stalled->responder, capitalised(stalled->tries())),
      std::move(advice));
}

Verdict path_mtu(const Case& c) {
  for (const Answer answer : {Answer::none, Answer::sequence_nak}) {
    const std::optional<Stalled> stalled = failed_on(c, answer);
    if (!stalled || !stalled->queue_pair->reported_mtu) continue;
    return retries_exceeded(*stalled,
                            stalled->tries() + ", but its packets are too large for the path's MTU",
                            advice_on_size(*stalled));
  }
  return std::nullopt;
}

Verdict no_answer(const Case& c) {
  const std::optional<Stalled> stalled = failed_on(c, Answer::none);
  if (!stalled) return std::nullopt;
  const bool may_be_size = stalled->stall->unproven_size.has_value();
  Finding finding = retries_exceeded(
      *stalled, stalled->tries() + " and never got an answer",
      "Compare dest_qp_num and the GID with the peer's own, and check that its queue pair had "
      "reached RTR: `rdma resource show qp` there. If a capture at the peer has these packets, the "
      "path is not the cause.");
  finding.summary += fmt::format(
      ". Either the queue pair number is wrong or that queue pair is not ready, or the path drops "
      "{}",
      may_be_size ? "large packets (MTU)" : "these packets");
  if (may_be_size) finding.advice += ' ' + advice_on_size(*stalled);
  return finding;
}

std::vector<std::string> remarks_on_queue_pairs(const Case& c) {
  std::vector<std::string> remarks;
  if (!c.connection.has_queue_pairs()) return remarks;
  for (const End* end : c.connection.ends()) {
    const QueuePairFacts& queue_pair = *end->queue_pair;
    const SendQueueFacts& sent = queue_pair.sent;
    // The summary has those of a request that failed.
    const bool is_told = sent.stall && sent.retransmitted != 0 && sent.sequence_naks == 0;
    if (!is_told &&
        (sent.retransmitted != 0 || (!sent.stall && sent.sequence_naks + sent.rnr_naks != 0))) {
      remarks.push_back(loss_note(c, *end));
    }
    if (auto note = stall_note(c, *end)) remarks.push_back(std::move(*note));
    if (auto note = congestion_note(c, *end)) remarks.push_back(std::move(*note));
    if (queue_pair.service == Service::uc && sent.not_recorded != 0) {
      remarks.push_back(fmt::format(
          "the capture lacks {} of {}. UC sends nothing again, so unless the capture dropped them, "
          "their messages are lost",
          counted(sent.not_recorded, "packet"), c.who(*end)));
    }
    if (queue_pair.reported_unreachable) {
      remarks.push_back(
          fmt::format("ICMP reported that packets of {}'s host cannot be delivered", c.who(*end)));
    }
    if (end->cm && end->cm->sent(CmMessage::dreq).count > 1) {
      const CmFacts::Sent& dreq = end->cm->sent(CmMessage::dreq);
      remarks.push_back(fmt::format(
          "{} sent its DREQ {} times in {}: the peer answers only when its program disconnects",
          c.who(*end), dreq.count, duration_text(dreq.last - dreq.first)));
    }
  }
  return remarks;
}

}  // namespace iwarp::tools::rules
