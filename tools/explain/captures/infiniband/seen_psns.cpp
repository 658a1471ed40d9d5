#include "tools/explain/captures/infiniband/seen_psns.hpp"

#include <algorithm>

namespace iwarp::tools::captures::ib {

bool SeenPsns::insert(std::uint32_t psn, std::int64_t count) {
  if (empty()) first_ = next_ = psn;
  const std::int64_t number = unwrapped(psn);
  if (number >= next_) {
    missing_ += number - next_;
    add_hole(holes_.end(), {next_, number});
    next_ = number + 1;
    return true;
  }
  if (number >= first_) return fill(number, count);
  const Hole hole{std::min(number + count, first_), first_};
  missing_ += hole.end - hole.first;
  add_hole(holes_.begin(), hole);
  first_ = number;
  return true;
}

void SeenPsns::add_hole(std::vector<Hole>::iterator place, Hole hole) {
  constexpr std::ptrdiff_t most_holes = 256;
  if (hole.first == hole.end) return;
  holes_.insert(place, hole);
  if (std::ssize(holes_) == most_holes)
    holes_.erase(holes_.begin(), holes_.begin() + most_holes / 2);
}

bool SeenPsns::fill(std::int64_t psn, std::int64_t count) {
  const auto found = std::ranges::upper_bound(holes_, psn, {}, &Hole::end);
  if (found == holes_.end() || found->first > psn) return false;
  const Hole before{found->first, psn};
  found->first = std::min(psn + count, found->end);
  missing_ -= found->first - psn;
  add_hole(found->first == found->end ? holes_.erase(found) : found, before);
  return true;
}

}  // namespace iwarp::tools::captures::ib
