// How a connection ends when nothing on it was wrong: a side closes, dies or stays silent.
#include <algorithm>

#include "tools/explain/diagnosis/program_view.hpp"
#include "tools/explain/diagnosis/rules.hpp"

namespace iwarp::tools::rules {
namespace {

constexpr const char* kNoRequestFailed = "no request of its queue pairs failed";

bool saw_its_peer_leave(const End& end) {
  return end.end_status &&
         (end.end_status->input == Input::fin || end.end_status->input == Input::rst);
}

// Its trace stops with the connection still there, and the kernel then closed it.
bool has_died(const Case& c, const End& end) {
  const End* survivor = c.peer_of(end);
  // By hand on an adapter, nothing tells the survivor.
  if (c.connection.is_by_hand() && !end.shows_protocol()) return false;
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

const char* what_is_awaited_in(const Named<State>& state) {
  if (state == State::syn_sent) return "an answer to its SYN";
  if (state == State::established) return "the MPA request";
  if (state == State::mpareq_sent) return "the MPA reply";
  if (state == State::accepting) return "the ready-to-receive message";
  return state == State::syn_rcvd ? "the end of TCP's handshake" : nullptr;
}

const char* advice_on_silence_in(const Named<State>& state) {
  if (state == State::established) {
    return "The client opened TCP and sent no request: it may be a health check, or a protocol in "
           "which the server speaks first.";
  }
  if (state == State::mpareq_sent) {
    return "TCP works, so something listens. Check that it is the RDMA server and not a plain TCP "
           "one, and that it fetches and answers its requests.";
  }
  if (state == State::accepting) {
    return "The initiator agreed to peer-to-peer mode and did not follow it. Try without that "
           "mode.";
  }
  return "Packets are lost, or the peer is down. Look for a firewall that drops this port.";
}

std::optional<Role> closer_of(const Case& c) {
  if (c.witness->end_status) {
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
    const bool is_harmless = when.empty() && c.outcome == Outcome::closed;
    if (!c.was_established()) when = "before the connection was set up";
    if (when.empty()) when = is_harmless ? "with no work outstanding" : "with data left unread";
    return Finding{fmt::format("{} died {}", c.who(*end), when),
                   "It was killed, crashed or left by _exit, and its kernel closed the connection. "
                   "Look at its exit "
                   "status, a core dump or the kernel log.",
                   is_harmless ? kAsSeen : Outcome::reset};
  }
  return std::nullopt;
}

// Where the leaver's own trace shows that it meant to, this is a close like any other.
Verdict work_cut_off(const Case& c) {
  if (c.connection.is_by_hand() && c.failures.empty()) return std::nullopt;
  for (const End* end : c.connection.ends()) {
    const End* leaver = c.peer_of(*end);
    const std::string lost = work_lost_at(c, *end, other_than(*end->role));
    if (!saw_its_peer_leave(*end) || end->end_status->state != State::offloaded || lost.empty() ||
        (leaver != nullptr && leaver->process && leaver->end_status)) {
      continue;
    }
    return Finding{fmt::format("{} {} the connection {}", c.who(other_than(*end->role)),
                               end->end_status->input == Input::fin ? "closed" : "reset", lost),
                   "A process that is killed looks like this. Check how that one ended.",
                   Outcome::reset};
  }
  return std::nullopt;
}

Verdict mtu_black_hole(const Case& c) {
  // The payload that fits the smallest MTU of IPv6, and so nearly any path.
  constexpr std::uint64_t kFitsAnyPath = 1220;
  for (const End* end : c.connection.ends()) {
    if (!end->stuck_segment || end->stuck_segment->size <= kFitsAnyPath) continue;
    const End* peer = c.peer_of(*end);
    const bool reset_arrived =
        peer != nullptr && peer->end_status && peer->end_status->input == Input::rst;
    if (!end->stuck_segment->peer_was_heard && !reset_arrived) continue;
    return Finding{
        fmt::format("the path drops large packets (MTU): a TCP segment of {} bytes from "
                    "{} never arrived, although small packets did",
                    end->stuck_segment->size, c.who(*end)),
        "Lower the interfaces' MTU to that of the path, which `tracepath` or `ping -M do "
        "-s SIZE` finds, and let ICMP through.",
        Outcome::timed_out};
  }
  return std::nullopt;
}

Verdict peer_silent(const Case& c) {
  if (c.outcome != Outcome::timed_out) return std::nullopt;
  const End& end = *c.witness;
  if (!end.end_status) {
    return Finding{
        fmt::format("{} got no answer from {} in {}", c.who(end), end.remote.value_or("its peer"),
                    duration_text(*ended_at(end) - end.timeline.front().time)),
        "A packet capture shows whether the SYN or the MPA request went unanswered."};
  }
  const Named<State>& state = end.end_status->state;
  if (state == State::offloaded) {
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
                               c.who(other_than(*end.role)), c.who(end), state.name()),
                   advice_on_silence_in(state)};
  }
  const auto visit =
      std::ranges::find(end.visits.rbegin(), end.visits.rend(), state, &Visit::state);
  const Timestamp since = visit != end.visits.rend() ? visit->entered : end.end_status->time;
  return Finding{
      fmt::format("{} stayed silent: {} waited {} in {} for {}", c.who(other_than(*end.role)),
                  c.who(end), duration_text(end.end_status->time - since), state.name(), awaited),
      advice_on_silence_in(state)};
}

Verdict set_up_cut_off(const Case& c) {
  if (c.outcome != Outcome::reset || c.was_established()) return std::nullopt;
  const End& end = *c.witness;
  const std::string peer = c.who(other_than(*end.role));
  if (!end.end_status) {
    return Finding{peer + " closed the connection before it was set up",
                   "An adapter reports this alike for a rejection with no private data, a server "
                   "that is not iWARP, and a mismatch in MPA. A packet capture tells them apart."};
  }
  const char* awaited = what_is_awaited_in(end.end_status->state);
  const bool awaited_reply = end.end_status->state == State::mpareq_sent;
  return Finding{
      fmt::format(
          "{} {} the connection {}", peer, end.end_status->input == Input::fin ? "closed" : "reset",
          awaited != nullptr && end.end_status->state != State::syn_rcvd
              ? fmt::format("instead of sending {}", awaited)
              : fmt::format("while {} was in {}", c.who(end), end.end_status->state.name())),
      awaited_reply
          ? "Servers do that if they are not iWARP, do not know this MPA revision, or are "
            "shutting down. Look in its output."
          : "Look in its output for why it left."};
}

Verdict reset(const Case& c) {
  if (c.outcome != Outcome::reset) return std::nullopt;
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
  if (c.outcome != Outcome::closed) return std::nullopt;
  if (c.connection.is_by_hand()) return Finding{kNoRequestFailed};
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
  if (c.outcome != Outcome::open) return std::nullopt;
  for (const End* end : c.connection.ends()) {
    const char* awaited = what_is_awaited_in(end->last_state());
    if (awaited == nullptr) continue;
    const auto waited = end->observed_until - end->visits.back().entered;
    if (waited < kLongWait) continue;
    return Finding{
        fmt::format("{} had waited {} in {} for {} when the recording ended", c.who(*end),
                    duration_text(waited), end->visits.back().state.name(), awaited),
        advice_on_silence_in(end->last_state())};
  }
  return std::nullopt;
}

Verdict open(const Case& c) {
  if (c.outcome != Outcome::open) return std::nullopt;
  if (c.connection.is_by_hand()) return Finding{kNoRequestFailed};
  return Finding{c.was_established()
                     ? "the connection was set up, and the recording shows no end to it"
                     : "the recording shows only the beginning of the set-up"};
}

}  // namespace iwarp::tools::rules
