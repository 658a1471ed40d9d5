// The checker of `iwarp rds stress`, and the quantities on its command line.
#include "tools/rds/stress/payload.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <bit>
#include <set>
#include <vector>

#include "tools/rds/quantities.hpp"

namespace iwarp::tools::rds {
namespace {

using namespace std::chrono_literals;
using Message = std::vector<std::byte>;

class StressChecker : public testing::Test {
 protected:
  Message message(std::uint64_t number, std::uint64_t flow = 0) {
    const Bytes bytes = Flow{&plan, flow}.compose(number, Purpose::request, room);
    return {bytes.begin(), bytes.end()};
  }

  // Lost, duplicated, reordered and altered, when 0 to `sent` - 1 were sent.
  std::array<std::uint64_t, 4> flaws(std::uint64_t sent,
                                     const std::vector<std::uint64_t>& arrivals) {
    Checker checker{{&plan, 0}};
    StressResult result{.active = {.sent = sent}, .finished = true};
    for (const std::uint64_t number : arrivals) checker.check(message(number), result.passive);
    const std::array counts{result.lost(), result.passive.duplicated, result.passive.reordered,
                            result.passive.altered};
    EXPECT_EQ(result.has_passed(), std::ranges::max(counts) == 0);
    return counts;
  }

  bool is_altered(const Message& bytes) const {
    Tally tally;
    const bool is_taken = Checker{{&plan, 0}}.check(bytes, tally).has_value();
    return !is_taken && tally.altered == 1;
  }

  Plan plan{.request_sizes = {8, 300}, .verify = true};
  Message room = Message(kLargestPayload);
};

TEST_F(StressChecker, TellsLostDoubledAndReorderedApart) {
  using testing::ElementsAre;
  EXPECT_THAT(flaws(4, {0, 1, 2, 3}), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(flaws(4, {1, 3}), ElementsAre(2, 0, 0, 0));
  EXPECT_THAT(flaws(4, {0, 1, 2}), ElementsAre(1, 0, 0, 0));
  EXPECT_THAT(flaws(4, {0, 1, 2, 0, 3, 3}), ElementsAre(0, 2, 0, 0));
  EXPECT_THAT(flaws(4, {0, 2, 1, 3}), ElementsAre(0, 0, 1, 0));
  EXPECT_THAT(flaws(4, {0, 1, 1, 3}), ElementsAre(1, 1, 0, 0)) << "a double hides no loss";
  EXPECT_THAT(flaws(6, {5, 2, 2, 0, 4, 1, 4}), ElementsAre(1, 2, 4, 0));
}

TEST_F(StressChecker, NoticesAChangeInAnyByteOrInTheSize) {
  plan.request_sizes = {101, 101};
  const Message intact = message(7);
  ASSERT_FALSE(is_altered(intact));
  for (std::size_t at = 0; at < intact.size(); ++at) {
    Message changed = intact;
    changed[at] ^= std::byte{0x10};
    EXPECT_TRUE(is_altered(changed)) << at;
  }
  for (const std::size_t size : {0, 7, 100, 102}) {
    Message resized = intact;
    resized.resize(size);
    EXPECT_TRUE(is_altered(resized)) << size;
  }
  EXPECT_TRUE(is_altered(message(7, /*flow=*/1)));
}

TEST_F(StressChecker, NoticesFragmentsThatChangePlaces) {
  constexpr std::size_t fragment = 16384;
  plan.request_sizes = {3 * fragment, 3 * fragment};
  Message bytes = message(0);
  std::rotate(bytes.begin() + fragment, bytes.begin() + 2 * fragment, bytes.end());
  EXPECT_TRUE(is_altered(bytes));
}

TEST_F(StressChecker, ARangeYieldsEveryOrderOfMagnitude) {
  plan = {.request_sizes = {kSmallestPayload, kLargestPayload}};
  std::set<std::size_t> sizes;
  for (std::uint64_t number = 0; number < 20'000; ++number) {
    sizes.insert(Flow{&plan, 0}.compose(number, Purpose::request, room).size());
  }
  EXPECT_EQ(*sizes.begin(), kSmallestPayload);
  for (std::size_t least = kSmallestPayload; least < kLargestPayload; least *= 2) {
    EXPECT_NE(sizes.lower_bound(least), sizes.lower_bound(2 * least)) << least;
  }
}

TEST(RdsQuantities, AreReadWithTheirUnitsOrRefused) {
  EXPECT_EQ(read_time("1.5"), 1500ms);
  EXPECT_EQ(read_time("20msec"), 20ms);
  EXPECT_EQ(read_time("7us"), 7us);
  for (const char* text : {"", "-1", "1h", "nan", "inf", "1e30", "ms"}) {
    EXPECT_THROW(read_time(text), std::invalid_argument) << text;
  }
  EXPECT_THAT(read_sizes("64K"), testing::FieldsAre(65536, 65536));
  EXPECT_THAT(read_sizes("8-1M"), testing::FieldsAre(8, 1 << 20));
  for (const char* text : {"", "7", "1025K", "9-8", "8-", "-8", "1G", "17592186044417M"}) {
    EXPECT_THROW(read_sizes(text), std::invalid_argument) << text;
  }
}

}  // namespace
}  // namespace iwarp::tools::rds
