#include "tools/explain/joining/layers.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>

namespace iwarp::tools {
namespace {

auto place_of(const End& end) { return std::tuple{end.process, end.role, end.local, end.remote}; }

}  // namespace

std::vector<End> merge_layers(std::vector<End> ends) {
  // Ends that use the same addresses in turn come in order of time, in both layers.
  std::multimap<decltype(place_of(End{})), End*> unmatched;
  for (End& end : ends) {
    if (end.shows_protocol()) unmatched.emplace(place_of(end), &end);
  }
  for (End& end : ends) {
    if (end.shows_protocol()) continue;
    const auto [match, none] = unmatched.equal_range(place_of(end));
    if (match == none) continue;
    std::vector<Moment>& timeline = match->second->timeline;
    std::ranges::move(end.timeline, std::back_inserter(timeline));
    std::ranges::stable_sort(timeline, {}, &Moment::time);
    Application& application = match->second->application;
    end.application.offered_private_data = application.offered_private_data;
    application = std::move(end.application);
    match->second->leftovers.unknown = end.leftovers.unknown;
    if (end.own_queue_pair) match->second->own_queue_pair = std::move(end.own_queue_pair);
    unmatched.erase(match);
    end.role.reset();
  }
  std::erase_if(ends, [](const End& end) { return !end.role; });
  return ends;
}

}  // namespace iwarp::tools
