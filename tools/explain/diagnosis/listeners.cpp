// Causes at the listener: there is none, it is overrun, or its application does not say yes.
#include <algorithm>

#include "tools/explain/diagnosis/program_view.hpp"
#include "tools/explain/diagnosis/rules.hpp"

namespace iwarp::tools::rules {
namespace {

std::string owner_of(const Listener& listener) {
  return listener.process && listener.process->id ? listener.process->label() : "the listener";
}

// Only listeners on the initiator's own clock can be called early or late.
Verdict listener_was_not_there_yet_or_any_more(const Case& c, const std::string& refused) {
  const Timestamp when = ended_at(*c.initiator).value_or(c.connection.start());
  const Listener* gone = nullptr;
  for (const Listener* listener : c.surroundings.listeners_for(c.responder_address())) {
    if (listener->clock != c.initiator->clock) continue;
    if (listener->opened_at > when) {
      return Finding{fmt::format("{}: {} began to listen there {} too late", refused,
                                 owner_of(*listener), duration_text(listener->opened_at - when)),
                     "Start the client once the server listens, or have it try again."};
    }
    if (listener->closed_at && *listener->closed_at <= when) gone = listener;
  }
  if (gone == nullptr) return std::nullopt;
  return Finding{fmt::format("{}: {} had stopped listening there {} earlier", refused,
                             owner_of(*gone), duration_text(when - *gone->closed_at)),
                 "Many servers take one connection and leave. Keep it running, or start it again."};
}

struct Overrun {
  const Listener* listener;
  const Listener::Pause* pause;
};

// The pause of its listener during which the initiator gave up.
std::optional<Overrun> overrun_of(const Case& c) {
  if (!c.initiator_gave_up() || c.reply != nullptr) return std::nullopt;
  const Timestamp gave_up = *ended_at(*c.initiator);
  for (const Listener* listener : c.surroundings.listeners_for(c.responder_address())) {
    const bool shares_clock = listener->clock == c.initiator->clock;
    if (!shares_clock && c.responder == nullptr) continue;
    const Timestamp when = shares_clock ? gave_up : gave_up + c.connection.clock_offset;
    // A request that was taken in before the pause is in the backlog, not kept out by it.
    const Timestamp taken = c.responder != nullptr
                                ? c.responder->connected_at.value_or(Timestamp::max())
                                : Timestamp::max();
    for (const Listener::Pause& pause : listener->pauses) {
      const Timestamp until = pause.until.value_or(listener->closed_at.value_or(Timestamp::max()));
      if (pause.from <= when && when <= until && taken > pause.from)
        return Overrun{listener, &pause};
    }
  }
  return std::nullopt;
}

std::string time_waited(const End& initiator) {
  return duration_text(*ended_at(initiator) - initiator.timeline.front().time);
}

Named<Outcome> outcome_at(const End& end) {
  return end.end_status ? end.end_status->outcome : outcome_told_to(end);
}

// How long a request stood before the application, if no answer came while it still mattered.
std::optional<Timestamp> time_unanswered(const Case& c, const End& end) {
  const auto visit = std::ranges::find(end.visits, Named{State::mpareq_rcvd}, &Visit::state);
  const ProgramEvent* event = end.event("RDMA_CM_EVENT_CONNECT_REQUEST");
  if (visit == end.visits.end() && (event == nullptr || end.application.answered))
    return std::nullopt;
  const Timestamp asked = visit != end.visits.end() ? visit->entered : event->time;
  Timestamp until = ended_at(end).value_or(end.observed_until);
  if (visit != end.visits.end() && visit + 1 != end.visits.end() &&
      (visit[1].input == Input::accept || visit[1].input == Input::reject)) {
    until = visit[1].entered;
    if (!c.initiator_gave_up() || c.connection.aligned(end, until) < *ended_at(*c.initiator)) {
      return std::nullopt;
    }
  }
  return until - asked;
}

Verdict unanswered_request(const Case& c) {
  // The answer may be among the events that were lost.
  if (c.responder == nullptr || !c.responder->process || c.was_established()) return std::nullopt;
  const End& end = *c.responder;
  const auto waited = time_unanswered(c, end);
  if (!waited || (c.outcome != Outcome::timed_out && *waited < kLongWait)) return std::nullopt;
  const bool was_fetched = end.event("RDMA_CM_EVENT_CONNECT_REQUEST") != nullptr;
  return Finding{
      fmt::format("{} {} for {}{}", c.who(end),
                  was_fetched ? "fetched the request, but neither accepted nor rejected it"
                              : "left the request waiting",
                  duration_text(*waited),
                  c.initiator_gave_up() ? ", and the initiator gave up" : ""),
      was_fetched ? "Follow the server from RDMA_CM_EVENT_CONNECT_REQUEST: every path must reach "
                    "rdma_accept or rdma_reject."
                  : "Check that a thread of the server reads the listener's events, and is not "
                    "busy with something else."};
}

}  // namespace

Verdict nothing_listening(const Case& c) {
  if (c.outcome != Outcome::refused || c.initiator == nullptr) return std::nullopt;
  const std::string address = c.responder_address();
  const std::string refused = fmt::format("{} was refused, because nothing listened on {}",
                                          c.who(Role::initiator), address);
  if (Verdict timing = listener_was_not_there_yet_or_any_more(c, refused)) return timing;

  const auto others = c.surroundings.listeners_on_port_of(address);
  if (!others.empty() && c.surroundings.listeners_for(address).empty()) {
    return Finding{fmt::format("{}: {} listens on {} instead", refused, owner_of(*others.front()),
                               others.front()->address),
                   "Connect to that address, or have the server listen on the wildcard."};
  }
  const ProgramEvent* rejection = c.initiator->event("RDMA_CM_EVENT_REJECTED");
  if (!c.initiator->shows_protocol() && rejection != nullptr && rejection->status < 0) {
    return Finding{
        refused + ", or because the listener rejected it with no private data",
        "An iWARP adapter reports both alike. A trace of the responder tells them apart."};
  }
  return Finding{refused,
                 "Check that the server runs and has this port: `ss -tln` on its machine. A "
                 "firewall that rejects looks the same."};
}

Verdict backlog_full(const Case& c) {
  const auto overrun = overrun_of(c);
  if (!overrun || overrun->pause->error != 0) return std::nullopt;
  return Finding{
      fmt::format("{} gave up after {}, because the backlog of {} was full with {} that it had "
                  "not fetched",
                  c.who(Role::initiator), time_waited(*c.initiator), owner_of(*overrun->listener),
                  counted(overrun->listener->backlog, "request")),
      "Have the server fetch its events sooner, or give rdma_listen a larger backlog.",
      outcome_at(*c.initiator)};
}

Verdict listener_out_of_resources(const Case& c) {
  const auto overrun = overrun_of(c);
  if (!overrun || overrun->pause->error == 0) return std::nullopt;
  return Finding{fmt::format("{} gave up after {}, because {} could not take the connection: {}",
                             c.who(Role::initiator), time_waited(*c.initiator),
                             owner_of(*overrun->listener), error_text(overrun->pause->error)),
                 "Raise the server's `ulimit -n`, or look for descriptors that it never closes.",
                 outcome_at(*c.initiator)};
}

Verdict listener_closed(const Case& c) {
  if (c.responder == nullptr || !c.responder->entered(State::listener_destroyed) ||
      c.initiator_gave_up()) {
    return std::nullopt;
  }
  return Finding{fmt::format("{} closed its listener before it had fetched the request, which "
                             "reset the connection",
                             c.who(Role::responder)),
                 "Keep the listener until all clients have come, or have them try again.",
                 Outcome::reset};
}

Verdict never_accepted(const Case& c) {
  return is_failure(c.outcome) ? unanswered_request(c) : std::nullopt;
}

Verdict not_accepted_yet(const Case& c) {
  return is_failure(c.outcome) ? std::nullopt : unanswered_request(c);
}

Verdict rejected(const Case& c) {
  if (c.outcome != Outcome::rejected) return std::nullopt;
  const ProgramEvent* event =
      c.initiator != nullptr ? c.initiator->event("RDMA_CM_EVENT_REJECTED") : nullptr;
  Bytes data;
  if (event != nullptr) data = event->private_data;
  if (c.reply != nullptr) data = c.reply->private_data;
  if (data.empty()) {
    return Finding{c.who(Role::responder) + " rejected the request, and gave no reason",
                   "Look in the server's output. Destroying a request's id rejects it too."};
  }
  return Finding{
      fmt::format("{} rejected the request with {}", c.who(Role::responder), quoted(data)),
      "That private data is the server application's own reason: look it up in its protocol."};
}

}  // namespace iwarp::tools::rules
