// Finds the extents that overlap a given one. Nothing here allocates, since an allocator may be the
// caller.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <boost/intrusive/set.hpp>

#include "transport/core/memory/extent.hpp"

namespace iwarp::core {

// Rules most extents out without a lock. It counts the members that touch each granule of the
// address space, in a small table for each size of granule.
class ExtentFilter {
 public:
  // One thread at a time.
  void add(Extent extent) { count(extent, 1); }
  void remove(Extent extent) { count(extent, -1); }

  bool is_empty() const { return members_.load(std::memory_order_relaxed) == 0; }

  bool may_overlap(Extent extent) const {
    if (is_empty() || extent.is_empty()) return false;
    for (unsigned level = 0; level < kLevels; ++level) {
      const Level& table = levels_[level];
      if (table.members.load(std::memory_order_relaxed) == 0) continue;
      const Extent granules = granules_of(extent, level);
      if (granules.size() > kMostGranules) return true;
      for (std::uintptr_t granule = granules.begin; granule < granules.end; ++granule) {
        if (table.counts[granule % kCounts].load(std::memory_order_relaxed) != 0) return true;
      }
    }
    return false;
  }

 private:
  static constexpr unsigned kLevels = 5;
  static constexpr std::size_t kCounts = 4096;
  static constexpr std::size_t kMostGranules = 256;

  struct Level {
    std::atomic<int> members{0};
    std::array<std::atomic<int>, kCounts> counts{};
  };

  // Of 4 KiB, 1 MiB, 256 MiB and so on.
  static Extent granules_of(Extent extent, unsigned level) {
    const unsigned shift = 12 + 8 * level;
    return {extent.begin >> shift, ((extent.end - 1) >> shift) + 1};
  }

  void count(Extent extent, int change) {
    unsigned level = 0;
    while (level + 1 < kLevels && granules_of(extent, level).size() > kMostGranules) ++level;
    const auto bump = [change](std::atomic<int>& counter) {
      counter.store(counter.load(std::memory_order_relaxed) + change, std::memory_order_relaxed);
    };
    const Extent granules = granules_of(extent, level);
    for (std::uintptr_t granule = granules.begin; granule < granules.end; ++granule) {
      bump(levels_[level].counts[granule % kCounts]);
    }
    bump(levels_[level].members);
    bump(members_);
  }

  std::atomic<int> members_{0};
  std::array<Level, kLevels> levels_{};
};

// A member of an index. Its extent is not empty, and does not change while it is one.
struct Indexed : boost::intrusive::set_base_hook<> {
  Extent extent;
};

class ExtentIndex {
 public:
  void add(Indexed& member) { set_for(member).insert(member); }
  void remove(Indexed& member) { set_for(member).erase(Set::s_iterator_to(member)); }

  void for_each_overlapping(Extent extent, auto visit) {
    for (unsigned order = 0; order < by_size_.size(); ++order) {
      Set& set = by_size_[order];
      if (set.empty()) continue;
      // No member of this set is longer, so one that begins further below cannot reach the extent.
      const std::uintptr_t reach = std::min(std::uintptr_t{1} << order, extent.begin);
      for (auto each = set.lower_bound(extent.begin - reach);
           each != set.end() && each->extent.begin < extent.end; ++each) {
        if (each->extent.overlaps(extent)) visit(*each);
      }
    }
  }

 private:
  struct Begin {
    using type = std::uintptr_t;
    type operator()(const Indexed& member) const { return member.extent.begin; }
  };
  using Set = boost::intrusive::multiset<Indexed, boost::intrusive::key_of_value<Begin>>;

  Set& set_for(const Indexed& member) { return by_size_.at(std::bit_width(member.extent.size())); }

  std::array<Set, 64> by_size_;
};

}  // namespace iwarp::core
