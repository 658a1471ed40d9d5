#include "transport/core/memory/extent_index.hpp"

#include <gtest/gtest.h>

#include <list>
#include <memory>
#include <random>
#include <set>

namespace iwarp::core {
namespace {

TEST(ExtentIndex, AgreesWithASearchOfAllAndTheFilterMissesNone) {
  std::mt19937_64 random{1};
  const auto any_extent = [&] {
    const std::uintptr_t begin = random() >> (20 + random() % 30);
    return Extent{begin, begin + 1 + (random() >> (24 + random() % 40))};
  };
  std::list<Indexed> members;
  ExtentIndex index;
  const auto filter = std::make_unique<ExtentFilter>();
  int ruled_out = 0;
  for (int step = 0; step < 5000; ++step) {
    members.emplace_back().extent = any_extent();
    index.add(members.back());
    filter->add(members.back().extent);
    if (members.size() > 10) {
      index.remove(members.front());
      filter->remove(members.front().extent);
      members.pop_front();
    }

    const Extent asked = any_extent();
    std::set<const Indexed*> expected;
    std::set<const Indexed*> found;
    for (const Indexed& member : members) {
      if (member.extent.begin < asked.end && asked.begin < member.extent.end)
        expected.insert(&member);
    }
    index.for_each_overlapping(asked, [&](const Indexed& member) { found.insert(&member); });
    ASSERT_EQ(found, expected) << step;
    ASSERT_TRUE(expected.empty() || filter->may_overlap(asked)) << step;
    ruled_out += filter->may_overlap(asked) ? 0 : 1;
  }
  EXPECT_GT(ruled_out, 100);
}

}  // namespace
}  // namespace iwarp::core
