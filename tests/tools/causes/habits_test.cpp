// iwarp explain names each habit of tests/transport/roce/habits_test.cpp, from a trace of its test.
#include <nlohmann/json.hpp>

#include "tests/tools/helpers.hpp"

namespace iwarp::test {
namespace {

struct Habit {
  std::string test;
  std::string words;
};

class ExplainedHabit : public testing::TestWithParam<Habit> {
 protected:
  Result explained(const std::string& program) const {
    const std::string trace = directory_.path() / "trace";
    const Result ran = run_iwarp({"run", "--trace", trace, "--", program,
                                  "--gtest_filter=RoceHabit." + GetParam().test + "/*"});
    EXPECT_TRUE(ran.succeeded()) << ran;
    return run_iwarp({"explain", "--json", trace});
  }

 private:
  TemporaryDirectory directory_;
};

// The causes of the connections that failed, and the notes that did.
std::string failures_in(const nlohmann::json& report) {
  std::string text;
  for (const auto& [list, key] :
       {std::pair{"connections", "summary"}, std::pair{"notes", "text"}}) {
    for (const nlohmann::json& item : report.at(list)) {
      if (item.at("failed")) text += item.at(key).get<std::string>();
    }
  }
  return text;
}

INSTANTIATE_TEST_SUITE_P(, ExplainedHabit,
                         testing::Values(Habit{"OfLeavingOutTheGrh", "had no GRH"},
                                         Habit{"OfAShortMask", "attribute mask"},
                                         Habit{"OfPsnsThatDisagree", "PSNs disagree"},
                                         Habit{"OfMtusThatDisagree", "path_mtu"},
                                         Habit{"OfALateReceiveWithNoRetries", "rnr_retry and"},
                                         Habit{"OfNeverSignalling", "no signalled completion"},
                                         Habit{"OfRegisteringPastTheLimitOnLockedMemory",
                                               "locked memory"},
                                         Habit{"OfLongPrivateData", "longer than RoCE carries"}),
                         [](const auto& habit) { return habit.param.test; });

TEST_P(ExplainedHabit, IsTheCauseWhenStrict) {
  const Result result = explained(STRICT_ROCE_TEST);
  EXPECT_EQ(result.exit_code, 1) << result;
  EXPECT_THAT(failures_in(nlohmann::json::parse(result.out)), testing::HasSubstr(GetParam().words))
      << result;
}

TEST_P(ExplainedHabit, IsANoteOtherwise) {
  const Result result = explained(ROCE_TEST);
  EXPECT_THAT(result.out, testing::HasSubstr(GetParam().words));
  EXPECT_THAT(failures_in(nlohmann::json::parse(result.out)),
              testing::Not(testing::HasSubstr(GetParam().words)));
}

}  // namespace
}  // namespace iwarp::test
