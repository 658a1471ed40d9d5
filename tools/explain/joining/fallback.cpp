#include "tools/explain/joining/fallback.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <string_view>
#include <tuple>

#include "tools/explain/joining/addresses.hpp"

namespace iwarp::tools {
namespace {

// Time for a SYN to be sent again once.
constexpr std::chrono::seconds kFallbackDelay{2};

const Moment* first_hang_up(const End& end) {
  const auto found = std::ranges::find_if(end.timeline, [](const Moment& moment) {
    return moment.text == "FIN" || moment.text == "RST";
  });
  return found == end.timeline.end() ? nullptr : &*found;
}

bool asks_for_revision_1(const End& end) {
  return end.connected_at && end.request && end.request->revision == 1;
}

// A traced initiator keeps one node for both attempts.
bool has_an_end_for_each_attempt(const End& end) {
  return end.local && end.remote && (end.role == Role::responder || !end.process);
}

auto place_of_attempts(const End& end) {
  return std::tuple{std::string_view{end.clock}, end.process.get(), end.role,
                    AddressPair::of(end).without_initiators_port()};
}

void put_in_front(End& first, End& second) {
  for (Moment& moment : first.timeline) {
    if (moment.kind == Moment::Kind::trouble) moment.kind = Moment::Kind::detail;
  }
  second.timeline.insert(second.timeline.begin(), first.timeline.begin(), first.timeline.end());
  second.visits.insert(second.visits.begin(), first.visits.begin(), first.visits.end());
  std::ranges::stable_sort(second.timeline, {}, &Moment::time);
  first.role.reset();
}

bool fell_back(const End* end) {
  const auto awaits_or_sends_a_request = [&](const Visit& visit) {
    return visit.state == (end->role == Role::initiator ? State::mpareq_sent : State::established);
  };
  return asks_for_revision_1(*end) &&
         std::ranges::count_if(end->visits, awaits_or_sends_a_request) > 1;
}

// Whether the responder hung up, with no reply, on a request that revision 1 might get through.
bool invites_fallback(const End& end) {
  const bool is_of_a_later_revision =
      (end.request && end.request->revision > 1) ||
      (end.bad_frame && end.bad_frame->problem == cm::MpaError::unsupported_revision);
  if (end.reply || !is_of_a_later_revision) return false;
  const Moment* hang_up = first_hang_up(end);
  return hang_up != nullptr &&
         (hang_up->kind == Moment::Kind::sent) == (end.role == Role::responder);
}

}  // namespace

std::vector<Fallback> find_fallbacks(std::span<const End* const> ends) {
  // The first attempts, by when they were cut off.
  std::map<decltype(place_of_attempts(End{})), std::multimap<Timestamp, std::size_t>> cut_off;
  std::multimap<Timestamp, std::size_t> second_attempts;
  for (std::size_t index = 0; index < ends.size(); ++index) {
    const End& end = *ends[index];
    if (!has_an_end_for_each_attempt(end)) continue;
    if (asks_for_revision_1(end)) {
      second_attempts.emplace(*end.connected_at, index);
    } else if (invites_fallback(end)) {
      cut_off[place_of_attempts(end)].emplace(first_hang_up(end)->time, index);
    }
  }
  std::vector<Fallback> fallbacks;
  for (const auto& [began, second] : second_attempts) {
    const auto place = cut_off.find(place_of_attempts(*ends[second]));
    if (place == cut_off.end()) continue;
    const auto first = place->second.lower_bound(began - kFallbackDelay);
    if (first == place->second.end() || first->first > began) continue;
    fallbacks.push_back({first->second, second});
    place->second.erase(first);
  }
  return fallbacks;
}

std::vector<End> fold_fallbacks(std::vector<End> ends) {
  std::vector<const End*> all;
  all.reserve(ends.size());
  for (const End& end : ends) all.push_back(&end);
  for (const auto [first, second] : find_fallbacks(all)) put_in_front(ends[first], ends[second]);
  std::erase_if(ends, [](const End& end) { return !end.role; });
  return ends;
}

void remark_on_fallback(Connection& connection) {
  if (std::ranges::none_of(connection.ends(), fell_back)) return;
  connection.remarks.emplace_back(
      "The responder hung up on a request of MPA revision 2, so the initiator connected again "
      "with revision 1.");
}

}  // namespace iwarp::tools
