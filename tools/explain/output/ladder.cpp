#include "tools/explain/output/ladder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "tools/common/words.hpp"

namespace iwarp::tools {
namespace {

// A refused connect that is tried again repeats two states and two segments, and may add a remark.
constexpr std::size_t kLongestPattern = 8;

// One end's timeline, and how much of it is on the ladder.
struct Side {
  struct Step {
    const Moment* moment;
    Timestamp time;                      // aligned
    std::optional<std::size_t> partner;  // the other side's step for the same arrow
  };

  Side(const Connection& connection, Role its_role) : role{its_role} {
    const End* end = connection.end(role);
    if (end == nullptr) return;
    steps.reserve(end->timeline.size());
    for (const Moment& moment : end->timeline) {
      steps.push_back({&moment, connection.aligned(*end, moment.time)});
    }
  }

  bool done() const { return taken == steps.size(); }
  const Step& next() const { return steps[taken]; }
  bool waits_for(const Side& other) const {
    return next().moment->kind == Moment::Kind::received && next().partner &&
           *next().partner >= other.taken;
  }

  Role role;
  std::vector<Step> steps;
  std::size_t taken = 0;
};

// Of several like segments, such as the SYNs of a connect that was tried again, the nearest in time
// is the one that arrived.
void join_arrows(Side& sender, Side& receiver) {
  for (std::size_t arrival = 0; arrival < receiver.steps.size(); ++arrival) {
    Side::Step& received = receiver.steps[arrival];
    if (received.moment->kind != Moment::Kind::received) continue;
    auto nearest = Timestamp::max();
    for (std::size_t departure = 0; departure < sender.steps.size(); ++departure) {
      const Side::Step& sent = sender.steps[departure];
      if (sent.moment->kind != Moment::Kind::sent || sent.partner) continue;
      const auto distance = std::chrono::abs(received.time - sent.time);
      if (distance >= nearest || sent.moment->text != received.moment->text) continue;
      nearest = distance;
      received.partner = departure;
    }
    if (received.partner) sender.steps[*received.partner].partner = arrival;
  }
}

// A step that the kernel took unseen is stamped when it became known, which may be after the peer
// has answered it.
Side& whose_turn(Side& one, Side& other) {
  if (one.done() || other.done()) return one.done() ? other : one;
  if (one.waits_for(other) != other.waits_for(one)) return one.waits_for(other) ? other : one;
  return other.next().time < one.next().time ? other : one;
}

Rung rung_for(const Moment& moment, Role role, std::chrono::nanoseconds elapsed) {
  Rung rung{elapsed, role, Rung::Kind::arrow, moment.text, moment.aside};
  switch (moment.kind) {
    case Moment::Kind::state: rung.kind = Rung::Kind::state; break;
    case Moment::Kind::detail: rung.kind = Rung::Kind::detail; break;
    case Moment::Kind::trouble: rung.kind = Rung::Kind::trouble; break;
    case Moment::Kind::received: rung.role = other_than(role); break;
    case Moment::Kind::sent: break;
  }
  if (moment.count > 1) rung.text += fmt::format(" (x{})", moment.count);
  return rung;
}

struct Run {
  std::size_t length = 1;   // of the pattern
  std::size_t repeats = 0;  // after its first appearance
};

Run run_at_start_of(std::span<const Rung> rungs) {
  const auto alike = [](const Rung& one, const Rung& other) {
    return one.role == other.role && one.kind == other.kind && one.text == other.text &&
           one.aside == other.aside;
  };
  for (std::size_t length = 1; length <= std::min(kLongestPattern, rungs.size()); ++length) {
    const auto rest = rungs.subspan(length);
    const std::size_t repeats =
        (std::ranges::mismatch(rest, rungs, alike).in1 - rest.begin()) / length;
    if (repeats * length > 1) return {length, repeats};
  }
  return {};
}

std::vector<Rung> folded(std::span<Rung> rest) {
  std::vector<Rung> rungs;
  rungs.reserve(rest.size());
  while (!rest.empty()) {
    const auto [length, repeats] = run_at_start_of(rest);
    const std::size_t covered = length * (repeats + 1);
    for (Rung& rung : rest.first(length)) rungs.push_back(std::move(rung));
    if (repeats > 0) {
      const std::string what = length == 1 ? "that step" : fmt::format("those {} steps", length);
      rungs.push_back({.elapsed = rest[covered - 1].elapsed,
                       .kind = Rung::Kind::repeat,
                       .text = fmt::format("... {}, {}", what, counted(repeats, "more time"))});
    }
    rest = rest.subspan(covered);
  }
  return rungs;
}

}  // namespace

std::vector<Rung> ladder_of(const Connection& connection) {
  Side initiator{connection, Role::initiator};
  Side responder{connection, Role::responder};
  join_arrows(initiator, responder);
  join_arrows(responder, initiator);

  const Timestamp start = connection.start();
  std::vector<Rung> rungs;
  rungs.reserve(initiator.steps.size() + responder.steps.size());
  while (!initiator.done() || !responder.done()) {
    Side& side = whose_turn(initiator, responder);
    const auto& [moment, time, partner] = side.steps[side.taken++];
    if (moment->kind == Moment::Kind::received && partner) continue;
    rungs.push_back(rung_for(*moment, side.role, time - start));
  }
  return folded(rungs);
}

}  // namespace iwarp::tools
