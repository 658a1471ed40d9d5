// Traces that are cut short, overwritten, or mixed with others.
#include <random>

#include "tests/tools/daemons.hpp"
#include "tools/explain/traces/metadata.hpp"

namespace iwarp::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class DamagedSample : public testing::Test {
 protected:
  DamagedSample() { restore(); }

  void restore() const {
    fs::copy(source_directory() / "tests/tools/traces/0.1", copy.path(),
             fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  }
  void overwrite(const fs::path& file, std::size_t offset, std::string_view bytes) const {
    write_file(copy / file, read_file(copy / file).replace(offset, bytes.size(), bytes));
  }
  tools::Report report(const fs::path& part = {}) const { return tools::analyse({{copy / part}}); }

  static std::size_t states_in(const tools::Report& report) {
    std::size_t states = 0;
    for (const tools::Connection& connection : report.connections) {
      for (const tools::End* end : connection.ends()) states += end->visits.size();
    }
    return states;
  }

  const TemporaryDirectory copy;
};

TEST_F(DamagedSample, GivesTheEventsBeforeTheCut) {
  fs::remove(copy / "demo/iwarp_1");
  std::size_t states = states_in(report("demo"));
  for (const int size : {5000, 2500}) {
    fs::resize_file(copy / "demo/iwarp_0", size);
    const tools::Report cut = report("demo");
    EXPECT_THAT(cut.gaps.damage, ElementsAre(testing::EndsWith("iwarp_0 is cut short at byte " +
                                                               std::to_string(size))));
    EXPECT_THAT(states_in(cut), AllOf(testing::Gt(0), testing::Lt(states)));
    states = states_in(cut);
  }
}

TEST_F(DamagedSample, TakesWhatOneSnapshotLostFromAnother) {
  const std::size_t states = states_in(report());
  fs::copy(copy / "demo", copy / "demo-again");
  fs::resize_file(copy / "demo/iwarp_0", 2500);
  fs::resize_file(copy / "demo-again/iwarp_1", 2500);
  const tools::Report repaired = report();
  EXPECT_EQ(states_in(repaired), states);
  EXPECT_EQ(repaired.gaps.damage.size(), 2);
}

TEST_F(DamagedSample, ReadsTheOtherStreamsToTheirEnds) {
  const std::string stream = read_file(copy / "demo/iwarp_0");
  fs::remove(copy / "demo/iwarp_0");
  const std::size_t states = states_in(report("demo"));
  ASSERT_GT(states, 0);

  write_file(copy / "demo/iwarp_0", "Dear" + stream.substr(4));
  EXPECT_THAT(report("demo").gaps.damage, ElementsAre(HasSubstr("no valid packet at byte 0")));
  EXPECT_EQ(states_in(report("demo")), states);

  // The first event's id.
  write_file(copy / "demo/iwarp_0", stream);
  overwrite("demo/iwarp_0", 84, "\xfe\xfe");
  EXPECT_THAT(report("demo").gaps.damage, ElementsAre(HasSubstr("cannot be read past 0 events")));
  EXPECT_EQ(states_in(report("demo")), states);
}

TEST_F(DamagedSample, ReadsTheOtherTracesWhenMetadataIsUseless) {
  const std::size_t states = states_in(report("mishaps"));
  fs::resize_file(copy / "demo/metadata", 1000);
  EXPECT_THAT(report().gaps.damage, ElementsAre(HasSubstr("metadata is cut short")));
  write_file(copy / "demo/metadata", "/* CTF 1.8 */ Dear reader");
  EXPECT_THAT(report().gaps.damage,
              ElementsAre(testing::ContainsRegex("metadata (is malformed|stream: syntax error)")));
  EXPECT_EQ(states_in(report()), states);
}

TEST_F(DamagedSample, ReadsTheOtherTracesWhenTheLibraryAborts) {
  const std::size_t states = states_in(report("mishaps"));
  std::string text = tools::Metadata::read(copy / "demo/metadata").text;
  write_file(copy / "demo/metadata", text.insert(text.find("string _action;"), "string action;"));
  const tools::Report rest = report();
  EXPECT_THAT(rest.gaps.damage, ElementsAre(HasSubstr("demo is damaged")));
  EXPECT_EQ(states_in(rest), states);
}

TEST_F(DamagedSample, BlamesNoProgramForWhatASnapshotHasOverwritten) {
  const auto pending = [&] {
    std::size_t count = 0;
    const tools::Report demo = report("demo");
    for (const tools::Connection& connection : demo.connections) {
      for (const tools::End* end : connection.ends()) {
        count += end->application.unacknowledged.size();
        for (const auto& [thread, waits] : end->process->waits) count += waits.size();
      }
    }
    return count;
  };
  // One CPU's packet loses its events: content_size becomes that of the header.
  overwrite("demo/iwarp_1", 48, {"\xa0\x02\0\0", 4});
  ASSERT_GT(pending(), 0);
  // Now it says so: timestamp_begin becomes timestamp_end.
  overwrite("demo/iwarp_1", 32, read_file(copy / "demo/iwarp_1").substr(40, 8));
  EXPECT_EQ(pending(), 0);
}

TEST_F(DamagedSample, SurvivesAnyBytes) {
  std::mt19937 random{1};
  const std::size_t states = states_in(report("mishaps"));
  int noticed = 0;
  for (int round = 0; round < 45; ++round) {
    restore();
    const char* file = std::array{"demo/metadata", "demo/iwarp_0", "demo/iwarp_1"}[round % 3];
    const std::size_t reach = round % 2 == 0 ? 100 : fs::file_size(copy / file);
    for (int count = 0; count < 3; ++count) {
      overwrite(file, random() % reach, std::string(1, static_cast<char>(random())));
    }
    const tools::Report damaged = report();
    EXPECT_GE(states_in(damaged), states) << round;
    noticed += damaged.gaps.damage.empty() ? 0 : 1;
  }
  EXPECT_GT(noticed, 0);
}

TEST_F(DamagedSample, LeavesNoFilesBehindEvenIfInterrupted) {
  const TemporaryDirectory scratch;
  const auto explain_until = [&](int signal) {
    setenv("TMPDIR", scratch.path().c_str(), 1);
    tools::analyse({{copy.path()}}, [&](std::uint64_t /*done*/, std::uint64_t /*total*/) {
      if (!fs::is_empty(scratch.path())) std::raise(signal);
    });
    std::_Exit(0);
  };
  EXPECT_EXIT(explain_until(SIGTERM), testing::KilledBySignal(SIGTERM), "");
  EXPECT_EXIT(explain_until(SIGCONT), testing::ExitedWithCode(0), "");
  EXPECT_TRUE(fs::is_empty(scratch.path()));
}

TEST_F(DamagedSample, PassesOverAKernelTrace) {
  std::string text = tools::Metadata::read(copy / "demo/metadata").text;
  write_file(copy / "demo/metadata", text.replace(text.find("\"ust\""), 5, "\"kernel\""));
  EXPECT_THAT(outcomes_of(report()), ElementsAre("terminated", "rejected", "open"));
  EXPECT_THAT([&] { report("demo"); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("only a kernel trace")));
}

TEST_F(DamagedSample, ReadsWhatBabeltraceWrote) {
  const TemporaryDirectory converted;
  const Result result =
      run({{"babeltrace2", copy / "demo", "--output-format=ctf", "--output", converted / "trace"}});
  ASSERT_TRUE(result.succeeded()) << result;
  const tools::Report rewritten = tools::analyse({{converted.path()}});
  EXPECT_EQ(outcomes_of(rewritten), outcomes_of(report("demo")));
  EXPECT_EQ(rewritten.connections.at(0).initiator->process->name, "rping");
  EXPECT_THAT(rewritten.gaps.damage, IsEmpty());
}

TEST_F(DamagedSample, CountsProgressUpToTheTotal) {
  fs::resize_file(copy / "demo/iwarp_0", 2500);
  std::vector<std::uint64_t> left;
  tools::analyse({{copy.path()}},
                 [&](std::uint64_t done, std::uint64_t total) { left.push_back(total - done); });
  ASSERT_GT(left.size(), 2);
  EXPECT_TRUE(std::ranges::is_sorted(left, std::greater{}));
  EXPECT_GT(left.front(), 0);
  EXPECT_EQ(left.back(), 0);
}

}  // namespace
}  // namespace iwarp::test
