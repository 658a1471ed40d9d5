// diff and show, as a user runs them.
#include <nlohmann/json.hpp>

#include "tests/support/files.hpp"
#include "tests/tools/helpers.hpp"
#include "tests/tools/inventory/samples.hpp"

namespace iwarp::test {
namespace {

using testing::HasSubstr;

Result on_samples(const Arguments& arguments) {
  return run({.arguments = Arguments{iwarp_command(), "inventory"} + arguments,
              .directory = sample_path("osmtest")});
}

TEST(InventoryDiff, ReportsEveryChangeWithItsConsequencesFolded) {
  const Result result = on_samples({"diff", "small.dat", "small-changed.dat"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(result.out,
            R"(missing  carol (adapter, LID 4, GUID 0x0000000000100005), was on leaf port 3
           and with it 1 port, 2 links, 7 paths
changed  leaf port 2 (to bravo)  link_width_enabled      1X|4X -> 1X
changed  leaf port 2 (to bravo)  link_width_active       4X -> 1X
changed  leaf port 3 (to carol)  port_state              ACTIVE -> DOWN
changed  leaf port 3 (to carol)  state_info2.phys_state  LINK_UP -> POLLING
changed  bravo port 1 (to leaf)  link_width_enabled      1X|4X -> 1X
changed  bravo port 1 (to leaf)  link_width_active       4X -> 1X

17 differences between small.dat and small-changed.dat
Checked: 4 nodes, 10 ports, 6 links, 16 paths
)");
}

TEST(InventoryDiff, FoldsNothingInJson) {
  const Result result = on_samples({"diff", "--json", "small.dat", "small-changed.dat"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_EQ(differences_in(result.out), known_changes());
  EXPECT_EQ(nlohmann::json::parse(result.out).at("differences").at(6), nlohmann::json::parse(R"(
    {"kind": "changed", "record": "port", "name": "bravo", "guid": "0x0000000000100003",
     "node_guid": "0x0000000000100002", "lid": 3, "port": 1, "field": "link_width_active",
     "part": null, "expected": "4X", "actual": "1X"})"));
}

TEST(InventoryDiff, FindsNoneBetweenAFileAndItself) {
  for (const char* file : {"small.dat", "small-changed.dat"}) {
    const Result result = on_samples({"diff", "--volatile", "--json", file, file});
    EXPECT_TRUE(result.succeeded()) << result;
    EXPECT_THAT(differences_in(result.out), testing::IsEmpty());
  }
}

TEST(InventoryDiff, ListsTheKindsThatItIgnored) {
  const Result result = on_samples({"diff", "--json", "--ignore", "paths,link", "--ignore", "ports",
                                    "small.dat", "small-changed.dat"});
  EXPECT_EQ(differences_in(result.out), Arguments{"removed node 4"});
  EXPECT_EQ(nlohmann::json::parse(result.out).at("not_checked").dump(),
            R"(["port","path","link"])");
}

TEST(InventoryShow, PrintsADecodedTable) {
  const Result result = on_samples({"show", "small-changed.dat"});
  EXPECT_TRUE(result.succeeded());
  EXPECT_EQ(
      result.out,
      R"(NODE   TYPE     GUID                LID  PORT  STATE   PHYSICAL  WIDTH  SPEED  MTU   CABLED TO
alpha  adapter  0x0000000000100001  1    1     ACTIVE  LINK_UP   4X     SDR    2048  leaf port 1
leaf   switch   0x0000000000200000  2    0     ACTIVE  LINK_UP   4X     SDR    256
leaf   switch   0x0000000000200000  2    1     ACTIVE  LINK_UP   4X     SDR    2048  alpha port 1
leaf   switch   0x0000000000200000  2    2     ACTIVE  LINK_UP   1X     SDR    2048  bravo port 1
leaf   switch   0x0000000000200000  2    3     DOWN    POLLING   -      -      -
leaf   switch   0x0000000000200000  2    4     DOWN    POLLING   -      -      -
leaf   switch   0x0000000000200000  2    5     DOWN    POLLING   -      -      -
leaf   switch   0x0000000000200000  2    6     DOWN    POLLING   -      -      -
bravo  adapter  0x0000000000100003  3    1     ACTIVE  LINK_UP   1X     SDR    2048  leaf port 2

slow     leaf port 2 to bravo port 1  1X  similar links run at 4X; both ends support 12X, but only 1X is enabled
limited  alpha port 1 to leaf port 1  4X  both ends support 12X, but only 4X is enabled

1 switch, 2 adapters, 2 cables
3 nodes, 9 ports, 4 links, 9 paths
)");
}

TEST(InventoryShow, GivesEveryFieldInJson) {
  const auto json = nlohmann::json::parse(on_samples({"show", "--json", "small.dat"}).out);
  EXPECT_EQ(json.at("nodes").at(1).at("fields").at("node_type"), "switch");
  EXPECT_EQ(json.at("ports").at(8).at("name"), "bravo");
  EXPECT_EQ(json.at("ports").at(8).at("fields").at("vl_cap.lanes"), "VL0-7");
  EXPECT_EQ(json.at("links").at(0).at("to").at("name"), "leaf");
  EXPECT_EQ(json.at("paths").size(), 16);
}

TEST(InventoryShow, LetsNoNameDriveTheTerminal) {
  const Result result = run({.arguments = {iwarp_command(), "inventory", "show", "/dev/stdin"},
                             .input = record("NODE", "lid 1;# node_desc \x1b[2J")});
  EXPECT_THAT(result.out, HasSubstr("\n\\x1b[2J  "));
}

TEST(InventoryCommand, ComplainsOfWhatItCannotUse) {
  const TemporaryDirectory directory;
  write_file(directory / "bad.dat", record("PORT", "lid 1;m_kez 0"));
  const std::vector<std::pair<Arguments, std::string>> cases{
      {{}, "One of create, show, validate, diff and check is required"},
      {{"diff", "small.dat"}, "NEW is required"},
      {{"diff", "small.dat", directory / "bad.dat"}, "bad.dat:3: unknown key \"m_kez\""},
      {{"validate", directory / "bad.dat"}, "the nearest is m_key"},
      {{"diff", "small.dat", "/dev/null"}, "/dev/null has no records"},
      {{"show", "absent.dat"}, "cannot read absent.dat: No such file"},
      {{"show", "."}, "cannot read .: Is a directory"},
      {{"diff", "--ignore", "lmcc", "small.dat", "small.dat"}, "the nearest field is lmc"},
      {{"create", "--paths", directory / "x.dat"}, "--paths requires --fabric"},
      {{"create", directory / "absent/x.dat"}, "cannot write"},
  };
  for (const auto& [arguments, cause] : cases) {
    EXPECT_THAT(on_samples(arguments), is_complaint_about(cause)) << cause;
  }
}

TEST(InventoryCommand, HasAnExampleInEachHelp) {
  for (const std::string verb : {"create", "show", "validate", "diff", "check"}) {
    EXPECT_THAT(on_samples({verb, "--help"}).out, HasSubstr("Example:\n  iwarp inventory " + verb));
  }
}

TEST(InventoryCommand, CostsTheOtherCommandsNoLibrary) {
  EXPECT_THAT(run({{"readelf", "--dynamic", iwarp_command()}}).out,
              testing::AllOf(HasSubstr("libfmt"), testing::Not(HasSubstr("libib"))));
}

}  // namespace
}  // namespace iwarp::test
