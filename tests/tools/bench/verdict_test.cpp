#include "tools/bench/verdict.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/files.hpp"

namespace iwarp::tools::bench {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

TEST(BenchSeries, HasAMedianAndASpread) {
  const Series odd{{9, 1, 2}};
  EXPECT_EQ(odd.median(), 2);
  EXPECT_EQ(odd.lowest(), 1);
  EXPECT_EQ(odd.highest(), 9);
  EXPECT_EQ((Series{{9, 1, 2, 4}}.median()), 3);
  EXPECT_EQ(Series{{7}}.median(), 7);
}

TEST(BenchGoal, IsJudgedByTheMedian) {
  const Series series{{1, 2, 3}};
  EXPECT_TRUE(meets(series, {Bound::at_most, 2}));
  EXPECT_FALSE(meets(series, {Bound::at_most, 1.99}));
  EXPECT_TRUE(meets(series, {Bound::below, 2.01}));
  EXPECT_FALSE(meets(series, {Bound::below, 2}));
  EXPECT_TRUE(meets(series, {Bound::at_least, 2}));
  EXPECT_FALSE(meets(series, {Bound::at_least, 2.01}));
}

TEST(BenchGoal, ACostIsMeasurableIfEveryRoundShowsIt) {
  EXPECT_TRUE(meets({{1.02, 0.99, 1.01}}, {Bound::not_always_above, 1}));
  EXPECT_FALSE(meets({{1.02, 1.01, 1.01}}, {Bound::not_always_above, 1}));
}

class BenchResults : public testing::Test {
 protected:
  BenchResults() {
    for (const double time : {10, 30, 22}) record.rounds[&ours].push_back({{"time", time}});
    for (const double time : {8, 20, 11}) record.rounds[&floor].push_back({{"time", time}});
    record.missing[&rival] = "rival is missing";
    results.rows.push_back(judge(row, record));
  }

  Trial ours;
  Trial floor;
  Trial rival;
  Row row{"lat",
          "Some latency",
          "us",
          {{"TCP", {&ours, "time"}, {{&floor, "time"}}, Goal{Bound::at_most, 1.6}},
           {"Rival", {&ours, "time"}, {{&rival, "time"}}, Goal{Bound::below, 1}},
           {"", {&ours, "time"}, {}, Goal{Bound::at_most, 20}}}};
  Record record;
  Results results{{"A CPU", 2, "Linux 6"}, 3};
};

// The ratio of the medians would be 2.
TEST_F(BenchResults, TheRatioIsTheMedianOfEachRounds) {
  const Verdict& verdict = results.rows[0].verdicts[0];
  EXPECT_EQ(verdict.ratio->median(), 1.5);
  EXPECT_EQ(verdict.met, true);
}

TEST_F(BenchResults, AMissingRivalIsNeitherMetNorMissed) {
  EXPECT_EQ(results.count_goals(true), 1);
  EXPECT_EQ(results.count_goals(false), 1);
}

TEST_F(BenchResults, TheTextHasALineForEachGoal) {
  const std::string text = as_text(results);
  EXPECT_THAT(text, HasSubstr("A CPU, 2 cores, Linux 6\n"));
  EXPECT_THAT(text, ContainsRegex("TCP +22.0 us +11.0 us +1.50 +1.25-2.00 +<= 1.6 x +[^ ]*met"));
  EXPECT_THAT(text, ContainsRegex("Rival +22.0 us +[^ ]*rival is missing"));
  EXPECT_THAT(text, ContainsRegex("\n +22.0 us +10.0-30.0 +<= 20 us +[^ ]*MISSED"));
  EXPECT_THAT(text, HasSubstr("1 of 2 goals met."));
}

TEST_F(BenchResults, TheJsonSaysTheSame) {
  auto expected = nlohmann::json::parse(R"({
    "schema": 1, "machine": {"cpu": "A CPU", "cores": 2, "kernel": "Linux 6"},
    "rounds": 3, "goals_missed": 1,
    "rows": [{"name": "lat", "work": "Some latency", "unit": "us", "comparisons": [
      {"against": "TCP",
       "other": {"median": 11, "lowest": 8, "highest": 20, "rounds": [8, 20, 11]},
       "ratio": {"median": 1.5, "lowest": 1.25, "highest": 2, "rounds": [1.25, 1.5, 2]},
       "goal": {"bound": "at_most", "limit": 1.6}, "met": true, "missing": null},
      {"against": "Rival", "other": null, "ratio": null,
       "goal": {"bound": "below", "limit": 1}, "met": null, "missing": "rival is missing"},
      {"against": null, "other": null, "ratio": null,
       "goal": {"bound": "at_most", "limit": 20}, "met": false, "missing": null}]}]})");
  for (nlohmann::json& comparison : expected["rows"][0]["comparisons"]) {
    comparison["ours"] = {
        {"median", 22}, {"lowest", 10}, {"highest", 30}, {"rounds", {10, 30, 22}}};
  }
  EXPECT_EQ(nlohmann::json::parse(as_json(results)), expected);
}

TEST(BenchRows, HaveNamesOfTheirOwnAndAreDocumented) {
  const std::string page = test::read_file(test::source_directory() / "docs/speed.md");
  std::set<std::string> names;
  for (const Row& row : all_rows()) {
    EXPECT_TRUE(names.insert(row.name).second) << row.name;
    EXPECT_THAT(page, HasSubstr('`' + row.name + '`'));
  }
}

}  // namespace
}  // namespace iwarp::tools::bench
