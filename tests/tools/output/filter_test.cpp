#include <gmock/gmock.h>

#include "tests/tools/output/samples.hpp"
#include "tools/explain/output/listing.hpp"

namespace iwarp::tools {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::size_t> numbers_passing(const Filter& filter) {
  Report report{{samples::closed("192.0.2.2:7174"), samples::refused("192.0.2.20:7175"),
                 samples::closed("[fe80::2%3]:7174"), samples::closed("[::ffff:192.0.2.2]:7175"),
                 samples::refused("no address")}};
  report.connections[3].diagnosis.failed = true;
  std::vector<std::size_t> numbers;
  for (const Entry& entry : list(report, filter).entries) numbers.push_back(entry.number);
  return numbers;
}

std::vector<std::size_t> numbers_at(const char* address) {
  Filter filter;
  filter.set_address(address);
  return numbers_passing(filter);
}

TEST(Filter, ComparesAddressesAsAddressesAtEitherEnd) {
  EXPECT_THAT(numbers_at("192.0.2.2"), ElementsAre(1, 4));
  EXPECT_THAT(numbers_at("192.0.2.2:7175"), ElementsAre(4));
  EXPECT_THAT(numbers_at("192.0.2.1"), ElementsAre(1, 2, 3, 4, 5));
  EXPECT_THAT(numbers_at("192.0.2.1:7174"), IsEmpty());
  EXPECT_THAT(numbers_at("FE80:0::2"), ElementsAre(3));
  EXPECT_THAT(numbers_at("[fe80::2]"), ElementsAre(3));
  EXPECT_THAT(numbers_at("[fe80::2]:7174"), ElementsAre(3));
}

TEST(Filter, WantsEveryKindOfConditionAndAnyOfTheOutcomes) {
  Filter filter;
  filter.add_outcome("failed");
  EXPECT_THAT(numbers_passing(filter), ElementsAre(2, 4, 5));
  filter.add_outcome("closed");
  EXPECT_THAT(numbers_passing(filter), ElementsAre(1, 2, 3, 4, 5));
  filter.set_port("7175");
  EXPECT_THAT(numbers_passing(filter), ElementsAre(2, 4));
  filter.set_connection("#4");
  EXPECT_THAT(numbers_passing(filter), ElementsAre(4));
}

}  // namespace
}  // namespace iwarp::tools
