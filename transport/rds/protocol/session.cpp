// How a session moves from one connection to the next.
#include "transport/rds/protocol/session.hpp"

namespace iwarp::rds {

const char* name_of(Role role) { return role == Role::initiator ? "initiator" : "responder"; }

const char* name_of(Violation violation) {
  switch (violation) {
    case Violation::bad_version: return "bad_version";
    case Violation::bad_checksum: return "bad_checksum";
    case Violation::bad_length: return "bad_length";
    case Violation::bad_sequence: return "bad_sequence";
    case Violation::bad_ack: return "bad_ack";
    case Violation::bad_credits: return "bad_credits";
    case Violation::changed_header: return "changed_header";
    case Violation::early_frame: return "early_frame";
    case Violation::overdraft: return "overdraft";
  }
  return "unknown";
}

Greeting Session::greeting(std::uint32_t receives) const {
  return {host_.address, peer_, last_received_, receives, incarnation_, attempt_};
}

Greeting Session::request(std::uint32_t receives) {
  ++attempt_;
  return greeting(receives);
}

// The request may be an old one, from a process that has died since. So nothing that it says is
// believed until the first frame shows that its sender lives and has seen the reply.
Greeting Session::accept(const Greeting& request, std::uint32_t receives) {
  link_.emplace(Link{request, Credits{receives, request.credits}});
  Greeting reply = greeting(receives);
  if (request.incarnation != their_incarnation_) reply.ack = 0;
  return reply;
}

Session::Verdict Session::accepted(Bytes reply, std::uint32_t receives) {
  const std::optional<Greeting> theirs = Greeting::parse(reply, peer_.family);
  if (!theirs) return counted(Violation::bad_version);
  link_.emplace(Link{*theirs, Credits{receives, theirs->credits}});
  return counted(resume(theirs->incarnation, theirs->ack));
}

// A peer takes nothing after its goodbye, so what that did not acknowledge is in no doubt.
void Session::disconnected() {
  if (has_heard_goodbye()) outbox_.rewind();
  link_.reset();
}

bool Session::is_withdrawn(const Greeting& request) const {
  return link_ && request.incarnation == link_->theirs.incarnation &&
         request.attempt == link_->theirs.attempt;
}

// The peer made `ack` after it had left every earlier connection, so it has nothing beyond it.
Session::Verdict Session::resume(std::uint32_t their_incarnation, std::uint64_t ack) {
  Resumption resumption;
  if (their_incarnation_ && *their_incarnation_ != their_incarnation) {
    ++host_.counters.conn_peer_restarted;
    resumption = {.peer_restarted = true, .in_doubt = start_over()};
  }
  their_incarnation_ = their_incarnation;
  if (ack > outbox_.last_sent()) {
    // The two disagree about the past, and would on every connection. Both must start over.
    start_over();
    ++incarnation_;
    return Violation::bad_ack;
  }
  outbox_.acknowledge(ack);
  resumption.resent = outbox_.rewind();
  link_->resumption = resumption;
  return std::nullopt;
}

std::size_t Session::start_over() {
  last_received_ = 0;
  const std::size_t in_doubt = outbox_.start_over(peer_);
  host_.counters.send_in_doubt += in_doubt;
  return in_doubt;
}

bool Session::awaits_peer() const {
  return !is_up() || !link_->has_their_map || link_->must_say_goodbye || has_messages() ||
         !outbox_.congestion().is_empty();
}

}  // namespace iwarp::rds
