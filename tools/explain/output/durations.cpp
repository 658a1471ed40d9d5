#include "tools/explain/output/durations.hpp"

#include <algorithm>

namespace iwarp::tools {
namespace {

// Of the last visit to `from`, if it led straight to `to` and was timed as it began.
std::optional<Duration> step_time(const End* end, State from, State to) {
  if (end == nullptr) return std::nullopt;
  const auto visit =
      std::ranges::find(end->visits.rbegin(), end->visits.rend(), Named{from}, &Visit::state);
  if (visit == end->visits.rend() || visit == end->visits.rbegin()) return std::nullopt;
  if (visit->inferred || visit[-1].state != to) return std::nullopt;
  return visit[-1].entered - visit->entered;
}

std::optional<Duration> handshake_time(const Connection& connection) {
  const auto time =
      step_time(connection.end(Role::initiator), State::syn_sent, State::one_side_established);
  return time ? time
              : step_time(connection.end(Role::responder), State::syn_rcvd, State::established);
}

std::optional<Duration> answer_time(const Connection& connection) {
  for (const End* end : connection.ends()) {
    std::optional<Timestamp> asked;
    for (const Moment& moment : end->timeline) {
      if (moment.text == "MPA request") asked = moment.time;
      const bool is_answer = moment.text == "MPA reply" || moment.text == "MPA reject";
      if (asked && is_answer) return moment.time - *asked;
    }
  }
  return std::nullopt;
}

// From the first REQ to the first of these messages.
std::optional<Duration> time_until(const Connection& connection, Role sender, CmMessage message) {
  const std::optional<CmFacts>& asking = connection.initiator->cm;
  const std::optional<CmFacts>& cm = connection.end(sender)->cm;
  if (!asking || !asking->has_sent(CmMessage::req) || !cm || !cm->has_sent(message)) {
    return std::nullopt;
  }
  return cm->sent(message).first - asking->sent(CmMessage::req).first;
}

std::optional<Duration> rtr_time(const End* responder) {
  if (responder == nullptr || !responder->reply) return std::nullopt;
  const auto& enhanced = responder->reply->enhanced;
  if (!enhanced || !enhanced->peer_to_peer) return std::nullopt;
  return step_time(responder, State::accepting, State::offloaded);
}

std::optional<Duration> total_time(const Connection& connection) {
  const End& first = *connection.ends().front();
  const auto syn = std::ranges::find(
      first.visits, Named{first.role == Role::initiator ? State::syn_sent : State::syn_rcvd},
      &Visit::state);
  if (syn == first.visits.end() || syn->inferred) return std::nullopt;

  Duration total{};
  for (const End* end : connection.ends()) {
    if (!end->shows_protocol()) continue;
    const std::optional<Timestamp> ready = end->entered(State::offloaded);
    if (!ready) return std::nullopt;
    total =
        std::max(total, connection.aligned(*end, *ready) - connection.aligned(first, syn->entered));
  }
  return total;
}

}  // namespace

std::vector<Stay> stays_of(const End& end) {
  std::vector<Stay> stays;
  if (end.visits.empty()) return stays;
  for (auto visit = end.visits.begin(); visit + 1 != end.visits.end(); ++visit) {
    const Duration duration = visit[1].entered - visit->entered;
    const auto earlier = std::ranges::find(stays, visit->state.name(), &Stay::state);
    if (earlier == stays.end()) {
      stays.push_back({visit->state.name(), duration});
    } else {
      *earlier->duration += duration;
      ++earlier->visits;
    }
  }
  stays.push_back({end.visits.back().state.name()});
  return stays;
}

Phases phases_of(const Connection& connection) {
  if (connection.has_queue_pairs()) {
    const auto reply = time_until(connection, Role::responder, CmMessage::rep);
    return {.answer = reply ? reply : time_until(connection, Role::responder, CmMessage::rej),
            .total = time_until(connection, Role::initiator, CmMessage::rtu)};
  }
  return {.handshake = handshake_time(connection),
          .answer = answer_time(connection),
          .rtr = rtr_time(connection.end(Role::responder)),
          .total = total_time(connection)};
}

}  // namespace iwarp::tools
