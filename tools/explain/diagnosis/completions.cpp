// Causes that the status of a completion names, and requests that never complete.
#include <algorithm>

#include "tools/explain/diagnosis/advice.hpp"
#include "tools/explain/diagnosis/program_view.hpp"
#include "tools/explain/diagnosis/rules.hpp"

namespace iwarp::tools::rules {
namespace {

const char* meaning_of(const ProgramEvent& failure) {
  const Named<ibv_wc_status> status = failure.completion_status();
  if (status == IBV_WC_LOC_PROT_ERR) return "a request's lkey does not cover its buffer";
  if (status == IBV_WC_LOC_LEN_ERR) return "a message was longer than its buffer";
  if (status == IBV_WC_LOC_QP_OP_ERR) return "the queue pair cannot carry out such a request";
  if (status == IBV_WC_REM_ACCESS_ERR) return "the peer denied access to its memory";
  if (status == IBV_WC_RETRY_EXC_ERR) return "the peer was gone";
  if (status == IBV_WC_MW_BIND_ERR) return "a memory window could not be bound or invalidated";
  if (failure.name == "IBV_EVENT_QP_ACCESS_ERR")
    return "the peer asked for memory that it may not use";
  if (failure.name == "IBV_EVENT_QP_REQ_ERR") return "the peer sent a request that is not valid";
  return "its queue pair failed";
}

bool is_local(const ProgramEvent& failure) {
  return failure.name.starts_with("IBV_WC_LOC_") ||
         failure.completion_status() == IBV_WC_MW_BIND_ERR;
}

Finding failed_work(const Case& c, const QueuePairFailure& failure) {
  // Between our own ends a local error needs no Terminate, and the connection may close in order.
  const bool was_terminated =
      c.outcome == Outcome::terminated &&
      (!c.connection.is_by_hand() || c.connection.terminated_by() || !is_local(*failure.event));
  return {fmt::format("{} got {}: {}", c.who(*failure.end), failure.event->name,
                      meaning_of(*failure.event)),
          "Check the keys, addresses and lengths of that request. All later ones are only flushed.",
          was_terminated ? kAsSeen : Outcome::local_error};
}

// A Terminate says more than a status.
Verdict refused_request(const Case& c, ibv_wc_status status, const char* why, const char* advice) {
  const QueuePairFailure* failure = c.failure_with(status);
  if (failure == nullptr || c.connection.terminated_by()) return std::nullopt;
  const End* peer = c.peer_of(*failure->end);
  const ProgramEvent* there = peer != nullptr ? queue_pair_failure(*peer) : nullptr;
  const std::string responder = c.who(other_than(*failure->end->role));
  const std::string cause =
      there != nullptr && is_local(*there)
          ? fmt::format("{} got {} for a receive ({})", responder, there->name, meaning_of(*there))
          : fmt::format("{} {}", responder, why);
  return Finding{fmt::format("{}, so {} got {}", cause, c.who(*failure->end), failure->event->name),
                 advice, Outcome::terminated};
}

const End* holding_for(const Case& c, HeldRequest::For what) {
  for (const End* end : c.connection.ends()) {
    if (end->held_request && end->held_request->waits_for == what) return end;
  }
  return nullptr;
}

}  // namespace

Verdict cq_overrun(const Case& c) {
  for (const End* end : c.connection.ends()) {
    const ProgramEvent* fatal = end->event("IBV_EVENT_QP_FATAL");
    if (fatal == nullptr || !end->process) continue;
    // An adapter's two events may be fetched in either order.
    const auto is_its_cause = [&](const DeviceFailure& failure) {
      return failure.event == "IBV_EVENT_CQ_ERR" && failure.time < fatal->time + kLongWait;
    };
    const bool has_other_cause =
        c.connection.terminated_by() &&
        c.connection.find(&End::terminate)->violation != wire::kLocalFailure;
    if (has_other_cause || std::ranges::none_of(end->process->device_failures, is_its_cause))
      continue;
    return Finding{fmt::format("a completion queue of {} overran (IBV_EVENT_CQ_ERR), so its queue "
                               "pair failed with IBV_EVENT_QP_FATAL",
                               c.who(*end)),
                   "Make the completion queue as deep as all the queues that use it together, or "
                   "poll it sooner.",
                   c.connection.terminated_by() ? Outcome::terminated : Outcome::local_error};
  }
  return std::nullopt;
}

Verdict access_denied(const Case& c) {
  return refused_request(c, IBV_WC_REM_ACCESS_ERR, "denied access to its memory", kAdviceOnAccess);
}

Verdict request_invalid(const Case& c) {
  return refused_request(c, IBV_WC_REM_INV_REQ_ERR, "refused a request as invalid",
                         kAdviceOnInvalidRequest);
}

Verdict responder_failed(const Case& c) {
  return refused_request(c, IBV_WC_REM_OP_ERR, "could not carry out a request",
                         kAdviceOnOperationalError);
}

Verdict no_receive(const Case& c) {
  if (const QueuePairFailure* failure = c.failure_with(IBV_WC_RNR_RETRY_EXC_ERR)) {
    return Finding{fmt::format("{} had no receive posted, so {} got IBV_WC_RNR_RETRY_EXC_ERR",
                               c.who(other_than(*failure->end->role)), c.who(*failure->end)),
                   kAdviceOnRnr, Outcome::terminated};
  }
  const End* end = holding_for(c, HeldRequest::For::receive);
  if (end == nullptr) return std::nullopt;
  return Finding{fmt::format("{} had no receive posted for a message from {}, and never posted one",
                             c.who(*end), c.who(other_than(*end->role))),
                 "Post a receive for each message before the peer can send it. With an rnr_retry "
                 "of 7 the sender waits for ever, and gets no error.",
                 kAsSeen, true};
}

Verdict responder_sent_first(const Case& c) {
  constexpr const char* advice =
      "Have the initiator send first, or both sides use MPA revision 2 with a ready-to-receive "
      "message.";
  if (const End* end = holding_for(c, HeldRequest::For::initiator)) {
    return Finding{
        fmt::format("{} posted the first message, which never left: with no "
                    "ready-to-receive message agreed, iWARP has the initiator send first",
                    c.who(*end)),
        advice, kAsSeen, true};
  }
  if (c.responder == nullptr || !c.responder->sent_too_early || !is_failure(c.outcome))
    return std::nullopt;
  return Finding{
      fmt::format("{} sent first, before {} was ready to receive, and the connection failed",
                  c.who(Role::responder), c.who(Role::initiator)),
      advice};
}

Verdict local_work_error(const Case& c) {
  const Terminate* terminate = c.connection.find(&End::terminate);
  if (terminate != nullptr && terminate->violation != wire::kLocalFailure) return std::nullopt;
  for (const QueuePairFailure& failure : c.failures) {
    const std::optional<EndStatus>& end_status = failure.end->end_status;
    const bool came_first = !end_status || failure.event->time <= end_status->time;
    if (is_local(*failure.event) && (came_first || terminate != nullptr || !is_failure(c.outcome)))
      return failed_work(c, failure);
  }
  return std::nullopt;
}

// On the software device an asynchronous error follows from an end that other rules explain.
Verdict work_failed(const Case& c) {
  if (c.failures.empty()) return std::nullopt;
  const QueuePairFailure& first = c.failures.front();
  if (first.end->shows_protocol() && !first.event->is_completion() && is_failure(c.outcome))
    return std::nullopt;
  return failed_work(c, first);
}

}  // namespace iwarp::tools::rules
