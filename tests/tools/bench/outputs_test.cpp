// The files in outputs/ were printed by Debian 12's programs.
#include "tools/bench/outputs.hpp"

#include <gmock/gmock.h>

#include "tests/support/files.hpp"

namespace iwarp::tools::bench {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string sample(const std::string& name) {
  return test::read_file(test::source_directory() / "tests/tools/bench/outputs" / (name + ".txt"));
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

TEST(BenchOutputs, PerftestGivesAMedianAndAMean) {
  EXPECT_EQ(read_perftest_latency(sample("ib_send_lat")),
            (Readings{{"median", 99.81}, {"mean", 216.23}}));
}

TEST(BenchOutputs, PerftestGivesTheAverageBandwidthInMebibytes) {
  const Readings readings = read_perftest_bandwidth(sample("ib_write_bw"));
  EXPECT_EQ(readings.at("bandwidth"), 775.07);
  EXPECT_NEAR(readings.at("rate") * 65536 / (1 << 20), readings.at("bandwidth"), 0.1);
}

TEST(BenchOutputs, UcxGivesAMedianAndOverallRatesInMebibytes) {
  EXPECT_EQ(read_ucx_perftest(sample("ucx_tag_lat")),
            (Readings{{"median", 9.566}, {"bandwidth", 0.13}, {"rate", 2055}}));
  const Readings readings = read_ucx_perftest(sample("ucx_tag_bw"));
  EXPECT_NEAR(readings.at("rate") * 65536 / (1 << 20), readings.at("bandwidth"), 0.1);
}

// 1000 round trips took 7.89 s.
TEST(BenchOutputs, LibfabricGivesTheMeanOfHalfARoundTrip) {
  EXPECT_EQ(read_fi_pingpong(sample("fi_pingpong")), (Readings{{"mean", 3945.47}}));
}

TEST(BenchOutputs, ThePeersWorseEndCounts) {
  EXPECT_EQ(read_peer("memory 4.5\nidle_cpu 0\nmemory 4.25\n"),
            (Readings{{"memory", 4.5}, {"idle_cpu", 0}}));
}

TEST(BenchOutputs, BabeltraceGivesEventsAndLosses) {
  const std::string whole = sample("babeltrace2_counter");
  EXPECT_EQ(read_trace_counts(whole).events, 165U);
  EXPECT_EQ(read_trace_counts(whole).losses, 0U);
  EXPECT_EQ(read_trace_counts(replaced(whole, "0 Discarded event", "3 Discarded event")).losses,
            3U);
  EXPECT_EQ(read_trace_counts(replaced(whole, "0 Discarded pack", "1 Discarded pack")).losses, 1U);
}

TEST(BenchOutputs, OutputWithoutTheFiguresIsAnErrorThatShowsIt) {
  for (const auto read : {read_perftest_latency, read_perftest_bandwidth, read_ucx_perftest,
                          read_fi_pingpong, read_peer}) {
    EXPECT_THAT([&] { read("64 1 2 3 4 5 6 7 8\nno device"); },
                ThrowsMessage<std::runtime_error>(HasSubstr("no device")));
  }
  EXPECT_THROW(read_trace_counts(""), std::runtime_error);
}

TEST(BenchOutputs, AFigureThatCannotBeAMeasurementIsAnError) {
  const std::string whole = sample("ib_send_lat");
  for (const char* figure : {"0.00", "-1.00", "inf", "-nan", "9,81"}) {
    EXPECT_THROW(read_perftest_latency(replaced(whole, "99.81", figure)), std::runtime_error);
  }
  EXPECT_THROW(read_perftest_latency(whole.substr(0, whole.find("99.81"))), std::runtime_error);
}

}  // namespace
}  // namespace iwarp::tools::bench
