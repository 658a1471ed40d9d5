#include "tools/explain/layers.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <tuple>

namespace iwarp::tools {
namespace {

// The process goes by its id, since its name may have become known between the two nodes' events.
auto place_of(const End& end) {
  const std::size_t id = std::min(end.process.rfind('['), end.process.size());
  return std::tuple{end.process.substr(id), end.role, end.local, end.remote};
}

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
    unmatched.erase(match);
    end.role.reset();
  }
  std::erase_if(ends, [](const End& end) { return !end.role; });
  return ends;
}

}  // namespace iwarp::tools
