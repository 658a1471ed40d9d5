// How a connection ends when nothing on it was wrong: a side closes, dies or stays silent.
#include "tools/explain/diagnosis/program_view.hpp"
#include "tools/explain/diagnosis/rules.hpp"

namespace iwarp::tools::rules {
namespace {

bool saw_its_peer_leave(const End& end) {
  return end.fate && (end.fate->input == "FIN" || end.fate->input == "RST");
}

// Its trace stops with the connection still there, and the kernel then closed it.
bool has_died(const Case& c, const End& end) {
  const End* survivor = c.peer_of(end);
  if (!end.process || !end.process->fully_traced || end.process->exited_at || ended_at(end) ||
      survivor == nullptr || !ended_at(*survivor)) {
    return false;
  }
  if (survivor->shows_protocol() ? !saw_its_peer_leave(*survivor)
                                 : survivor->application.disconnects > 0) {
    return false;
  }
  // Two clocks are aligned only roughly.
  const Timestamp noticed = c.connection.aligned(*survivor, *ended_at(*survivor));
  return c.connection.aligned(end, end.process->last_seen) < noticed + kLongWait &&
         c.connection.aligned(end, end.observed_until) > noticed - kLongWait;
}

// Empty if nothing was.
std::string work_lost_at(const Case& c, const End& end, Role leaver) {
  if (end.leftovers.requests > 0) {
    return fmt::format("with {} of {} outstanding", counted(end.leftovers.requests, "request"),
                       end.role == leaver ? "its own" : c.who(end));
  }
  return end.leftovers.cut_short ? "in the middle of a message" : "";
}

const char* what_is_awaited_in(std::string_view state) {
  if (state == "SYN_SENT") return "an answer to its SYN";
  if (state == "ESTABLISHED") return "the MPA request";
  if (state == "MPAREQ_SENT") return "the MPA reply";
  if (state == "ACCEPTING") return "the ready-to-receive message";
  return state == "SYN_RCVD" ? "the end of TCP's handshake" : nullptr;
}

const char* advice_on_silence_in(std::string_view state) {
  if (state == "ESTABLISHED") {
    return "The client opened TCP and sent no request: it may be a health check, or a protocol in "
           "which the server speaks first.";
  }
  if (state == "MPAREQ_SENT") {
    return "TCP works, so something listens. Check that it is the RDMA server and not a plain TCP "
           "one, and that it fetches and answers its requests.";
  }
  if (state == "ACCEPTING") {
    return "The initiator agreed to peer-to-peer mode and did not follow it. Try without that "
           "mode.";
  }
  return "Packets are lost, or the peer is down. Look for a firewall that drops this port.";
}

std::optional<Role> closer_of(const Case& c) {
  if (c.witness->fate) {
    const Role role = *c.witness->role;
    return saw_its_peer_leave(*c.witness) ? other_than(role) : role;
  }
  for (const End* end : c.connection.ends()) {
    for (const Moment& moment : end->timeline) {
      if (moment.text == "RDMA_CM_EVENT_DISCONNECTED") break;
      if (moment.text == "rdma_disconnect") return end->role;
    }
  }
  return std::nullopt;
}

}  // namespace

Verdict peer_died(const Case& c) {
  for (const End* end : c.connection.ends()) {
    if (!has_died(c, *end)) continue;
    const End& survivor = *c.peer_of(*end);
    std::string when = work_lost_at(c, survivor, *end->role);
    const bool is_harmless = when.empty() && c.outcome == "closed";
    if (!c.was_established()) when = "before the connection was set up";
    if (when.empty()) when = is_harmless ? "with no work outstanding" : "with data left unread";
    return Finding{fmt::format("{} died {}", c.who(*end), when),
                   "It was killed, crashed or left by _exit, and its kernel closed the connection. "
                   "Look at its exit "
                   "status, a core dump or the kernel log.",
                   is_harmless ? "" : "reset"};
  }
  return std::nullopt;
}

// Where the leaver's own trace shows that it meant to, this is a close like any other.
Verdict work_cut_off(const Case& c) {
  for (const End* end : c.connection.ends()) {
    const End* leaver = c.peer_of(*end);
    const std::string lost = work_lost_at(c, *end, other_than(*end->role));
    if (!saw_its_peer_leave(*end) || end->fate->state != "OFFLOADED" || lost.empty() ||
        (leaver != nullptr && leaver->process && leaver->fate)) {
      continue;
    }
    return Finding{fmt::format("{} {} the connection {}", c.who(other_than(*end->role)),
                               end->fate->input == "FIN" ? "closed" : "reset", lost),
                   "A process that is killed looks like this. Check how that one ended.", "reset"};
  }
  return std::nullopt;
}

Verdict peer_silent(const Case& c) {
  if (c.outcome != "timed_out") return std::nullopt;
  const End& end = *c.witness;
  if (!end.fate) {
    return Finding{
        fmt::format("{} got no answer from {} in {}", c.who(end), end.remote.value_or("its peer"),
                    duration_text(*ended_at(end) - end.timeline.front().time)),
        "A packet capture shows whether the SYN or the MPA request went unanswered."};
  }
  const std::string& state = end.fate->state;
  if (state == "OFFLOADED") {
    return Finding{
        fmt::format("{} vanished without closing: its host stopped answering TCP, and {} gave up "
                    "on the working connection",
                    c.who(other_than(*end.role)), c.who(end)),
        "Its host went down or lost its link, or a firewall forgot the connection. A process that "
        "only dies or hangs does not look like this. --silence-ms sets how long to wait."};
  }
  const char* awaited = what_is_awaited_in(state);
  if (awaited == nullptr) {
    return Finding{fmt::format("{} stopped answering {}, which was in {}",
                               c.who(other_than(*end.role)), c.who(end), state),
                   advice_on_silence_in(state)};
  }
  return Finding{
      fmt::format("{} stayed silent: {} waited {} in {} for {}", c.who(other_than(*end.role)),
                  c.who(end),
                  duration_text(end.fate->time - end.entered(state).value_or(end.fate->time)),
                  state, awaited),
      advice_on_silence_in(state)};
}

Verdict set_up_cut_off(const Case& c) {
  if (c.outcome != "reset" || c.was_established()) return std::nullopt;
  const End& end = *c.witness;
  const std::string peer = c.who(other_than(*end.role));
  if (!end.fate) {
    return Finding{peer + " closed the connection before it was set up",
                   "An adapter reports this alike for a rejection with no private data, a server "
                   "that is not iWARP, and a mismatch in MPA. A packet capture tells them apart."};
  }
  const char* awaited = what_is_awaited_in(end.fate->state);
  const bool awaited_reply = end.fate->state == "MPAREQ_SENT";
  return Finding{
      fmt::format("{} {} the connection {}", peer, end.fate->input == "FIN" ? "closed" : "reset",
                  awaited != nullptr && end.fate->state != "SYN_RCVD"
                      ? fmt::format("instead of sending {}", awaited)
                      : fmt::format("while {} was in {}", c.who(end), end.fate->state)),
      awaited_reply
          ? "Servers do that if they are not iWARP, do not know this MPA revision, or are "
            "shutting down. Look in its output."
          : "Look in its output for why it left."};
}

Verdict reset(const Case& c) {
  if (c.outcome != "reset") return std::nullopt;
  const End& end = *c.witness;
  // Neither a capture nor an adapter shows which requests were still posted.
  const bool was_idle = end.process && end.shows_protocol() && end.leftovers.requests == 0;
  return Finding{
      fmt::format("{} got a TCP reset on the working connection{}", c.who(end),
                  was_idle ? ", with no request outstanding" : ""),
      "If the work was done, the peer merely left with data unread or in a hurry. If not, it "
      "crashed, or a firewall forgot the connection."};
}

Verdict closed(const Case& c) {
  if (c.outcome != "closed") return std::nullopt;
  const std::optional<Role> closer = closer_of(c);
  if (!closer) return Finding{"the connection worked, and was closed with no error"};
  std::string summary = c.who(*closer) + " closed the connection in order";
  for (const End* end : c.connection.ends()) {
    if (const std::string lost = work_lost_at(c, *end, *closer); !lost.empty()) {
      return Finding{fmt::format("{}, but {}", summary, lost),
                     "If that work mattered, have the two sides agree that they are done before "
                     "either disconnects."};
    }
  }
  const End* leaver = c.connection.end(*closer);
  if (leaver != nullptr && leaver->process) return Finding{std::move(summary)};
  return Finding{std::move(summary),
                 "If that came too early, check how its process ended: the kernel of one that is "
                 "killed closes in just the same way."};
}

Verdict stalled(const Case& c) {
  if (c.outcome != "open") return std::nullopt;
  for (const End* end : c.connection.ends()) {
    const char* awaited = what_is_awaited_in(end->last_state());
    if (awaited == nullptr) continue;
    const auto waited = end->observed_until - end->visits.back().entered;
    if (waited < kLongWait) continue;
    return Finding{fmt::format("{} had waited {} in {} for {} when the recording ended",
                               c.who(*end), duration_text(waited), end->last_state(), awaited),
                   advice_on_silence_in(end->last_state())};
  }
  return std::nullopt;
}

Verdict open(const Case& c) {
  if (c.outcome != "open") return std::nullopt;
  return Finding{c.was_established()
                     ? "the connection was set up, and the recording shows no end to it"
                     : "the recording shows only the beginning of the set-up"};
}

}  // namespace iwarp::tools::rules
