// What is worth a note whatever the cause: things that look like failures and are none, and delays.
#include <algorithm>

#include "tools/explain/diagnosis/rules.hpp"
#include "tools/explain/evidence/traced_queue_pair.hpp"

namespace iwarp::tools::rules {
namespace {

using Remark = std::optional<std::string>;

Remark flushed_receives(const Case& c, const End& end) {
  const std::uint64_t flushed = end.leftovers.receives + end.leftovers.unknown;
  if (c.outcome != Outcome::closed || flushed == 0) return std::nullopt;
  return fmt::format(
      "the IBV_WC_WR_FLUSH_ERR of {} at {} is no failure: a close returns what is "
      "still posted",
      counted(flushed, end.leftovers.unknown > 0 ? "request" : "receive"), c.who(end));
}

Remark drain_markers(const Case& c, const End& end) {
  if (c.outcome != Outcome::closed || end.leftovers.markers == 0) return std::nullopt;
  return fmt::format(
      "{} posted {} once its queue pair was in the error state, as programs do to "
      "drain it, which is no failure",
      c.who(end), counted(end.leftovers.markers, "request"));
}

Remark second_disconnect(const Case& c, const End& end) {
  const bool failed =
      std::ranges::count(end.application.failed_calls, "rdma_disconnect", &FailedCall::call) > 0;
  if (!c.was_established() || (end.application.disconnects < 2 && !failed)) return std::nullopt;
  return fmt::format(
      "{} called rdma_disconnect when the connection had ended already, which is "
      "harmless{}",
      c.who(end), failed ? " although the call fails" : "");
}

Remark late_reset(const Case& c, const End& end) {
  if (c.outcome != Outcome::closed ||
      std::ranges::count(end.visits, Named{Input::rst}, &Visit::input) == 0 ||
      end.visits.back().input != Input::rst) {
    return std::nullopt;
  }
  return fmt::format("the TCP reset that {} got is no failure: it came after the close",
                     c.who(end));
}

// A FIN stands behind whatever the end has not read.
Remark unseen_close(const Case& c, const End& end) {
  const End* peer = c.peer_of(end);
  if (c.outcome != Outcome::closed || peer == nullptr || !peer->end_status ||
      end.last_state() != State::offloaded || !end.process || !end.process->fully_traced ||
      end.process->exited_at) {
    return std::nullopt;
  }
  const auto since = c.connection.aligned(end, end.observed_until) -
                     c.connection.aligned(*peer, peer->end_status->time);
  if (since < kLongWait) return std::nullopt;
  return fmt::format("{} had not seen the close when its trace ended, {} later", c.who(end),
                     duration_text(since));
}

Remark slow_step(const Case& c, const End& end) {
  const auto established = std::ranges::find(end.visits, Named{State::offloaded}, &Visit::state);
  if (established == end.visits.end()) return std::nullopt;
  for (auto visit = end.visits.begin(); visit != established; ++visit) {
    const auto spent = visit[1].entered - visit->entered;
    if (spent < kLongWait) continue;
    return fmt::format("the set-up was slow: {} spent {} in {}", c.who(end), duration_text(spent),
                       visit->state.name());
  }
  return std::nullopt;
}

// What a capture can say when a program built for revision 2 leaves early.
Remark no_read_depths(const Case& c, const End& end) {
  const auto messages = c.connection.messages();
  if (end.role != Role::responder || end.process || c.reply == nullptr || c.reply->enhanced ||
      !end.end_status || end.end_status->input != Input::disconnect || !messages ||
      messages->send != 1 || messages->write + messages->read_request > 0) {
    return std::nullopt;
  }
  return "the responder closed after a single Send. MPA revision 1 negotiates no IRD and ORD, so "
         "if it was to answer with a Read, it may have been left with an ORD of 0";
}

// The addresses of the connection itself mean nothing to the program.
Remark announced_by_cm(const Case& c, const End& end) {
  if (&end != c.connection.ends().front() || !end.own_queue_pair || !end.own_queue_pair->cm_id)
    return std::nullopt;
  const auto& [local, remote] = *end.own_queue_pair->cm_id;
  return fmt::format("these are the queue pairs of rdma_cm's connection between {} and {}", local,
                     remote);
}

}  // namespace

std::vector<std::string> remarks_on(const Case& c) {
  std::vector<std::string> remarks = remarks_on_faults(c);
  for (const auto remark_on : {announced_by_cm, flushed_receives, drain_markers, second_disconnect,
                               late_reset, unseen_close, slow_step, no_read_depths}) {
    for (const End* end : c.connection.ends()) {
      if (Remark remark = remark_on(c, *end)) remarks.push_back(std::move(*remark));
    }
  }
  return remarks;
}

}  // namespace iwarp::tools::rules
