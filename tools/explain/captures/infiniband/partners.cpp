#include "tools/explain/captures/infiniband/partners.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <vector>

namespace iwarp::tools::captures::ib {
namespace {

using namespace std::chrono_literals;
using Directions = std::vector<Direction*>;

// How far answers may be outside the requests, where the capture dropped some or a Read was last.
constexpr std::int64_t kPsnSlack = 1 << 12;
constexpr auto kTimeSlack = 1s;
// Of the directions that end next to it in time, on each side.
constexpr std::ptrdiff_t kCandidates = 32;

// The directions between two hosts that have no partner yet, each in the order they ended.
struct Unpaired {
  Directions out;
  Directions back;

  void forget_paired() {
    const auto is_paired = [](const Direction* direction) { return direction->back != nullptr; };
    std::erase_if(out, is_paired);
    std::erase_if(back, is_paired);
  }
};

bool may_be_partners(const Direction& one, const Direction& other) {
  return one.service == other.service && one.back == nullptr && other.back == nullptr &&
         (one.exchange == nullptr || other.exchange == nullptr) &&
         one.first_time < other.last_time + kTimeSlack &&
         other.first_time < one.last_time + kTimeSlack;
}

void make_partners(Direction& one, Direction& other) {
  one.back = &other;
  other.back = &one;
}

// Where the answers stop, if they stop as the requests do.
std::int64_t last_request_of(const Direction& direction) {
  if (direction.requests.empty()) return -1;
  return psn_of(std::int64_t{direction.requests.psns().next()} - 1);
}

std::int64_t last_answer_of(const Direction& direction) {
  return direction.responses.empty() ? -1 : std::int64_t{direction.responses.acknowledged()};
}

struct Fit {
  int matches = 0;  // of the two send queues, those whose answers are for their requests
  int conflicts = 0;
  std::int64_t distance = 0;
  bool answers_retries = false;  // whatever the PSNs

  void add(const Requests& requests, const Responses& responses) {
    if (requests.empty() || responses.empty()) return;
    const PsnRange sent = requests.psns();
    ++(sent.has(responses.acknowledged(), kPsnSlack) ? matches : conflicts);
    distance += std::abs(psn_distance(sent.next(), responses.acknowledged() + 1));
    const std::optional<Retries>& retries = requests.retries();
    answers_retries |=
        retries && retries->tries > 2 && responses.last_time() >= requests.first_time();
  }
};

Fit fit_of(const Direction& out, const Direction& back) {
  Fit fit;
  fit.add(out.requests, back.responses);
  fit.add(back.requests, out.responses);
  return fit;
}

bool was_retrying_after(const Direction& one, const Direction& other) {
  const std::optional<Retries>& retries = one.requests.retries();
  return retries && retries->latest[0] > other.last_time;
}

void pair_in_order(const Unpaired& group) {
  auto out = group.out.begin();
  auto back = group.back.begin();
  while (out != group.out.end() && back != group.back.end()) {
    if (may_be_partners(**out, **back) && fit_of(**out, **back).matches > 0 &&
        !was_retrying_after(**out, **back) && !was_retrying_after(**back, **out)) {
      make_partners(**out++, **back++);
    } else {
      ++((*out)->last_time < (*back)->last_time ? out : back);
    }
  }
}

// The usual case: in both directions the last request was answered. Many programs start all their
// queue pairs at PSN 0 and use them alike, and those are taken in the order they ended.
void pair_those_that_end_alike(Unpaired& unpaired, bool by_port, bool is_last_resort = false) {
  std::map<std::tuple<std::int64_t, std::int64_t, int>, Unpaired> groups;
  for (Direction* one : unpaired.out) {
    groups[{last_request_of(*one), last_answer_of(*one), by_port ? one->udp_port : 0}]
        .out.push_back(one);
  }
  for (Direction* one : unpaired.back) {
    groups[{last_answer_of(*one), last_request_of(*one), by_port ? one->udp_port : 0}]
        .back.push_back(one);
  }
  for (const auto& [ending, group] : groups) {
    // Otherwise one has lost its partner, and the order does not say which.
    if (group.out.size() == group.back.size() || is_last_resort) pair_in_order(group);
  }
  unpaired.forget_paired();
}

struct Candidate {
  std::tuple<bool, int, std::int64_t, Timestamp> cost;
  Direction* out;
  Direction* back;
};

// Linux and most adapters derive the UDP source port from both queue pair numbers, so that the two
// directions have the same.
std::optional<Candidate> candidate_of(Direction& out, Direction& back, bool are_alone) {
  if (!may_be_partners(out, back)) return std::nullopt;
  const Fit fit = fit_of(out, back);
  const bool shares_port = out.udp_port != 0 && out.udp_port == back.udp_port;
  const bool is_likely =
      fit.matches > 0 || fit.answers_retries || (fit.conflicts == 0 && (shares_port || are_alone));
  if (!is_likely) return std::nullopt;
  return Candidate{{!shares_port, fit.conflicts - fit.matches, fit.distance,
                    std::chrono::abs(out.last_time - back.last_time)},
                   &out,
                   &back};
}

// Each direction is held against those that are next to it in this order.
void pair_the_best(Unpaired& unpaired, auto order, bool needs_port) {
  const bool are_alone = unpaired.out.size() == 1 && unpaired.back.size() == 1 &&
                         unpaired.out.front()->service == Service::uc;
  Directions& others = unpaired.back;
  std::ranges::stable_sort(others, {}, order);
  std::vector<Candidate> candidates;
  for (Direction* out : unpaired.out) {
    const auto at = std::ranges::lower_bound(others, order(out), {}, order) - others.begin();
    const auto end = std::min(at + kCandidates, std::ssize(others));
    for (auto index = std::max<std::ptrdiff_t>(at - kCandidates, 0); index < end; ++index) {
      if (needs_port && others[index]->udp_port != out->udp_port) continue;
      if (auto found = candidate_of(*out, *others[index], are_alone)) candidates.push_back(*found);
    }
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::cost);
  for (const auto& [cost, out, back] : candidates) {
    if (may_be_partners(*out, *back)) make_partners(*out, *back);
  }
  unpaired.forget_paired();
}

void pair_between_two_hosts(Unpaired& unpaired) {
  const auto by_time = [](const Direction* one) { return one->last_time; };
  const auto by_port = [](const Direction* one) {
    return std::pair{one->udp_port, one->last_time};
  };
  std::ranges::stable_sort(unpaired.out, {}, by_time);
  std::ranges::stable_sort(unpaired.back, {}, by_time);
  pair_those_that_end_alike(unpaired, true);
  pair_the_best(unpaired, by_port, true);
  std::ranges::stable_sort(unpaired.back, {}, by_time);
  pair_those_that_end_alike(unpaired, false);
  pair_the_best(unpaired, by_time, false);
  // In a crowd that is all alike, a wrong partner changes only the numbers that are shown.
  pair_those_that_end_alike(unpaired, false, true);
  pair_in_order(unpaired);
}

// The directions of a path that belong to no exchange, by when they began.
using Unclaimed = std::multimap<Timestamp, Direction*>;

void claim_direction(Exchange& exchange, Exchange::Party& party, Exchange::Party& other,
                     Unclaimed& unclaimed) {
  if (party.sends != nullptr || (other.sends != nullptr && !other.sends->empty())) return;
  auto found = unclaimed.lower_bound(exchange.first_time);
  while (found != unclaimed.end() && found->second->exchange != nullptr) {
    found = unclaimed.erase(found);
  }
  if (found == unclaimed.end() || found->first > exchange.ended_at.value_or(Timestamp::max())) {
    return;
  }
  Direction& direction = *found->second;
  if (direction.back != nullptr && other.sends != nullptr) return;
  party.sends = &direction;
  direction.exchange = &exchange;
  if (other.sends != nullptr) make_partners(direction, *other.sends);
  if (direction.back != nullptr) direction.back->exchange = &exchange;
  other.sends = direction.back;
}

// A short snap length, or one direction alone, hides the numbers in the REQ and the REP.
void claim_directions(std::deque<Direction>& directions, std::deque<Exchange>& exchanges) {
  std::map<const Path*, Unclaimed> unclaimed;
  for (Direction& one : directions) {
    const bool is_taken =
        one.exchange != nullptr || (one.back != nullptr && one.back->exchange != nullptr);
    if (!is_taken && !one.empty() && one.service != Service::ud) {
      unclaimed[one.path].emplace(one.first_time, &one);
    }
  }
  for (Exchange& exchange : exchanges) {
    auto& [initiator, responder] = exchange.parties;
    if (!initiator.cm.has_sent(CmMessage::rtu) && !responder.cm.has_sent(CmMessage::rep)) continue;
    claim_direction(exchange, initiator, responder, unclaimed[initiator.path]);
    claim_direction(exchange, responder, initiator, unclaimed[responder.path]);
  }
}

}  // namespace

void find_partners(std::deque<Direction>& directions, std::deque<Exchange>& exchanges) {
  std::map<std::pair<Host, Host>, Unpaired> by_hosts;
  for (Direction& one : directions) {
    if (one.back != nullptr || one.empty() || one.service == Service::ud) continue;
    const auto [source, destination] = std::tie(one.path->source, one.path->destination);
    // Between two queue pairs of one host, the way out is the one that begins with a request.
    const bool is_out = source == destination
                            ? !one.requests.empty() && one.requests.first_time() == one.first_time
                            : source < destination;
    Unpaired& unpaired = by_hosts[std::minmax(source, destination)];
    (is_out ? unpaired.out : unpaired.back).push_back(&one);
  }
  for (auto& [hosts, unpaired] : by_hosts) pair_between_two_hosts(unpaired);

  for (Exchange& exchange : exchanges) {
    auto& [initiator, responder] = exchange.parties;
    for (auto [party, other] : {std::pair{&initiator, &responder}, {&responder, &initiator}}) {
      if (party->sends != nullptr || other->sends == nullptr) continue;
      party->sends = other->sends->back;
      if (party->sends != nullptr) party->sends->exchange = &exchange;
    }
  }
  claim_directions(directions, exchanges);
}

}  // namespace iwarp::tools::captures::ib
