#include "tools/explain/output/durations.hpp"

#include <algorithm>

namespace iwarp::tools {
namespace {

// When each phase began, and then when the last one ended, by the initiator's clock.
using Boundaries = std::array<std::optional<Timestamp>, SetUp::phase_count + 1>;

// A SYN that the kernel took unseen is timed too late to begin a phase.
void find_handshake(const End& end, Boundaries& times) {
  const bool initiates = end.role == Role::initiator;
  const auto is_syn = [&](const Visit& visit) {
    return visit.state == (initiates ? State::syn_sent : State::syn_rcvd);
  };
  const auto last = std::ranges::find_if(end.visits.rbegin(), end.visits.rend(), is_syn);
  if (last == end.visits.rend() || last == end.visits.rbegin() || last->inferred) return;
  if (last[-1].state != (initiates ? State::one_side_established : State::established)) return;
  times[SetUp::retries] = std::ranges::find_if(end.visits, is_syn)->entered;
  times[SetUp::handshake] = last->entered;
  times[SetUp::before_request] = last[-1].entered;
}

// The last request counts, since falling back to MPA revision 1 makes a second one.
void find_mpa_exchange(const End& end, Boundaries& times) {
  for (const Moment& moment : end.timeline) {
    if (moment.text == "MPA request") {
      times[SetUp::answer] = moment.time;
      times[SetUp::ready].reset();
    } else if (moment.text == "MPA reply" || moment.text == "MPA reject") {
      times[SetUp::ready] = moment.time;
    }
  }
}

// All but the last are taken at one end, so that no error between two clocks comes into them.
Boundaries boundaries_of_iwarp(const Connection& connection) {
  std::vector<const End*> ends = connection.ends();
  std::erase_if(ends, [](const End* end) { return !end->shows_protocol(); });
  Boundaries times;
  if (ends.empty()) return times;
  find_handshake(*ends.front(), times);
  find_mpa_exchange(*ends.front(), times);
  for (std::optional<Timestamp>& time : times) {
    if (time) time = connection.aligned(*ends.front(), *time);
  }
  Timestamp all_ready = Timestamp::min();
  for (const End* end : ends) {
    const std::optional<Timestamp> ready = end->entered(State::offloaded);
    if (!ready) return times;
    all_ready = std::max(all_ready, connection.aligned(*end, *ready));
  }
  times.back() = all_ready;
  return times;
}

Boundaries boundaries_of_infiniband(const Connection& connection) {
  const auto first_sent = [&](Role sender, CmMessage message) -> std::optional<Timestamp> {
    const std::optional<CmFacts>& cm = connection.end(sender)->cm;
    if (!cm || !cm->has_sent(message)) return std::nullopt;
    return cm->sent(message).first;
  };
  const auto reply = first_sent(Role::responder, CmMessage::rep);
  Boundaries times;
  times[SetUp::answer] = first_sent(Role::initiator, CmMessage::req);
  times[SetUp::ready] = reply ? reply : first_sent(Role::responder, CmMessage::rej);
  times.back() = first_sent(Role::initiator, CmMessage::rtu);
  return times;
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

SetUp set_up_of(const Connection& connection) {
  const Boundaries times = connection.has_queue_pairs() ? boundaries_of_infiniband(connection)
                                                        : boundaries_of_iwarp(connection);
  SetUp set_up;
  std::size_t phase = 0;
  while (phase < SetUp::phase_count && !times[phase]) ++phase;
  if (phase == SetUp::phase_count) return set_up;

  // Rounding the boundaries, and not the phases, keeps the sum exact.
  const Timestamp start = *times[phase];
  std::chrono::microseconds elapsed{};
  for (; phase < SetUp::phase_count && times[phase + 1]; ++phase) {
    const auto end = std::chrono::round<std::chrono::microseconds>(*times[phase + 1] - start);
    set_up.phases[phase] = std::max(end, elapsed) - elapsed;
    elapsed += *set_up.phases[phase];
  }
  if (set_up.phases.back()) set_up.total = elapsed;
  return set_up;
}

}  // namespace iwarp::tools
