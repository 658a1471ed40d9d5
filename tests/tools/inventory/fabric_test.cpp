// --fabric, on the packaged simulator and subnet manager.
#include "tests/tools/helpers.hpp"
#include "tests/tools/inventory/samples.hpp"
#include "tests/tools/inventory/simulator.hpp"

namespace iwarp::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Result validated(const Simulator& fabric, const std::string& file, const Arguments& options = {}) {
  return fabric.inventory(Arguments{"validate", "--fabric", file} + options);
}

// Releases of ibsim differ in the capabilities that they give a host.
Result validated_by_sample(const Simulator& fabric, const std::string& file,
                           const Arguments& options = {}) {
  return validated(fabric, file, options + Arguments{"--ignore", "capability_mask"});
}

TEST(SimulatedFabric, PassesOsmtestsFileAndOurOwn) {
  Simulator fabric;
  fabric.start_manager();
  const auto is_whole = testing::EndsWith(
      "Checked: 4 nodes, 10 ports, 6 links, 16 paths\nNot checked: capability_mask (ignored)\n");
  const Result theirs = validated_by_sample(fabric, sample_path("osmtest/small.dat"));
  EXPECT_TRUE(theirs.succeeded()) << theirs;
  EXPECT_THAT(theirs.out, is_whole);

  EXPECT_EQ(fabric.inventory({"create", "--fabric", "ports.dat"}).out,
            "Recorded 4 nodes, 10 ports, 6 links in ports.dat\n");
  const Result ours = validated(fabric, "ports.dat", {"--device", "ibsim0", "--port", "1"});
  EXPECT_TRUE(ours.succeeded()) << ours;
  EXPECT_THAT(ours.out, HasSubstr("Not checked: paths (none in ports.dat)"));

  ASSERT_TRUE(fabric.inventory({"create", "--fabric", "--paths", "all.dat"}).succeeded());
  EXPECT_TRUE(validated(fabric, "all.dat").succeeded());
  EXPECT_THAT(report_on(sample(), read_file(fabric.directory() / "all.dat"),
                        tools::inventory::Scope{{"capability_mask"}}),
              AllOf(testing::StartsWith("No differences"), is_whole));
}

TEST(SimulatedFabric, NamesTheNarrowedLinkAndTheMissingHost) {
  Simulator fabric{small_topology(1)};
  fabric.start_manager();
  fabric.tell(R"(Unlink "leaf"[3])");
  const Result result = validated_by_sample(fabric, sample_path("osmtest/small.dat"));
  EXPECT_EQ(result.exit_code, 1) << result;
  EXPECT_THAT(result.out, AllOf(HasSubstr("missing  carol"),
                                ContainsRegex("bravo port 1 [^\n]* link_width_active +4X -> 1X")));
  EXPECT_EQ(
      differences_in(validated_by_sample(fabric, sample_path("osmtest/small.dat"), {"--json"}).out),
      known_changes());
  EXPECT_TRUE(validated_by_sample(fabric, sample_path("osmtest/small-changed.dat")).succeeded());
}

TEST(SimulatedFabric, AsksForThePathsOfARenumberedHostByItsNewLid) {
  Simulator fabric;
  fabric.start_manager();
  write_file(fabric.directory() / "x.dat", with_lids_swapped(sample(), 3, 9));
  EXPECT_THAT(differences_in(validated_by_sample(fabric, "x.dat", {"--json"}).out),
              ElementsAre("changed node 9 lid 9>3"));
}

TEST(SimulatedFabric, MissesThePathsThatAPartitionTakesAway) {
  Simulator fabric;
  write_file(fabric.directory() / "partitions", "Default=0x7fff : ALL=limited, SELF=full ;\n");
  fabric.start_manager({"-P", "partitions"});
  EXPECT_THAT(
      differences_in(validated_by_sample(fabric, sample_path("osmtest/small.dat"), {"--json"}).out),
      testing::Contains("removed path 3-4"));
}

TEST(SimulatedFabric, DoesNotPassPathsWithoutAManager) {
  Simulator fabric;
  fabric.start_manager();
  fabric.stop_manager();
  const std::string file = sample_path("osmtest/small.dat");
  const Result result = validated(fabric, file, {"--ignore", "capability_mask"});
  EXPECT_EQ(result.exit_code, 2) << result;
  EXPECT_THAT(result.out, testing::StartsWith("Incomplete comparison"));
  EXPECT_THAT(result.err, HasSubstr("the subnet manager at LID 1 does not answer"));
  EXPECT_TRUE(validated(fabric, file, {"--ignore", "capability_mask,paths"}).succeeded());
}

TEST(SimulatedFabric, IsRecordedBeforeItHasLidsAndWithBothPortsOfAnAdapter) {
  const Simulator fabric{R"(Switch 2 "leaf"
[1] "alpha"[1]
[2] "spine"[1]

Switch 3 "spine"
[1] "leaf"[2]
[2] "bravo"[1]
[3] "bravo"[2]

Hca 1 "alpha"
[1] "leaf"[1]

Hca 2 "bravo"
[1] "spine"[2]
[2] "spine"[3]
)"};
  EXPECT_EQ(fabric.inventory({"create", "--fabric", "x.dat"}).out,
            "Recorded 5 nodes, 10 ports, 8 links in x.dat\n");
  EXPECT_TRUE(validated_by_sample(fabric, "x.dat").succeeded());
  fabric.tell(R"(Unlink "spine"[2])");
  EXPECT_THAT(
      validated_by_sample(fabric, "x.dat").out,
      ContainsRegex("^missing  bravo .*was on spine port 2\n +and with it 1 port, 2 links\n"));
}

// ibsim does not count the times that a link goes down, so it is told what a real port would count.
TEST(SimulatedFabric, ReportsALinkThatWentDownAndCameBack) {
  Simulator fabric;
  fabric.start_manager();
  ASSERT_TRUE(fabric.inventory({"create", "--fabric", "x.dat"}).succeeded());
  fabric.tell(R"(Unlink "leaf"[2])");
  fabric.tell(R"(ReLink "leaf"[2])");
  fabric.tell(R"(PerformanceSet "leaf"[2] PortCounters.LinkDownedCounter=1)");
  ASSERT_TRUE(
      wait_until([&] { return validated(fabric, "x.dat", {"--ignore", "counters"}).succeeded(); }));

  const Result result = validated(fabric, "x.dat");
  EXPECT_EQ(result.exit_code, 1) << result;
  EXPECT_THAT(result.out, ContainsRegex("leaf port 2 .to bravo. +link_downed +0 -> 1, grew by 1"));
}

TEST(SimulatedFabric, GivesEachCounterAndAllowsForAReset) {
  Simulator fabric;
  fabric.start_manager();
  ASSERT_TRUE(fabric.inventory({"create", "--fabric", "clean.dat"}).succeeded());
  for (const std::string setting :
       {"LinkDownedCounter=255", "LinkErrorRecoveryCounter=2", "SymbolErrorCounter=3000",
        "PortRcvErrors=400", "PortXmitDiscards=500"}) {
    fabric.tell(R"(PerformanceSet "carol"[1] PortCounters.)" + setting);
  }
  EXPECT_THAT(
      differences_in(validated(fabric, "clean.dat", {"--json"}).out),
      ElementsAre("changed port 4/1 link_downed 0>255", "changed port 4/1 link_error_recovery 0>2",
                  "changed port 4/1 symbol_error 0>3000", "changed port 4/1 port_rcv_errors 0>400",
                  "changed port 4/1 port_xmit_discards 0>500"));

  ASSERT_TRUE(fabric.inventory({"create", "--fabric", "worn.dat"}).succeeded());
  ASSERT_TRUE(fabric.run({"perfquery", "-R", "4", "1"}).succeeded());
  const Result result = validated(fabric, "worn.dat");
  EXPECT_TRUE(result.succeeded()) << result;
  EXPECT_THAT(result.out, HasSubstr("of carol port 1 (reset in between)"));
}

TEST(SimulatedFabric, DoesNotPassCountersThatANodeNoLongerGives) {
  Simulator fabric;
  fabric.start_manager();
  ASSERT_TRUE(fabric.inventory({"create", "--fabric", "with.dat"}).succeeded());
  fabric.tell(R"(Error "carol"[1] 100 18)");  // drops the attribute PortCounters
  const Result result = validated(fabric, "with.dat");
  EXPECT_EQ(result.exit_code, 2) << result;
  EXPECT_THAT(result.err, HasSubstr("carol (LID 4) does not give its error counters"));

  const Result created = fabric.inventory({"create", "--fabric", "without.dat"});
  EXPECT_THAT(created.err, HasSubstr("carol (LID 4) does not give its error counters"));
  EXPECT_TRUE(validated(fabric, "without.dat").succeeded());
}

TEST(SimulatedFabric, IsCheckedAgainstWhatIbnetdiscoverPrinted) {
  Simulator fabric{sample("ibnetdiscover/site.net")};
  fabric.start_manager();
  const Arguments files{"plain", "grouped", "ports", "cache"};
  const auto save = [&](const char* file, const Arguments& options) {
    write_file(fabric.directory() / file, fabric.run(Arguments{"ibnetdiscover"} + options).out);
  };
  save("plain", {"--cache", "cache"});
  save("grouped", {"-g", "--full", "--show"});
  save("ports", {"-p"});
  for (const std::string& file : files) {
    const Result result = validated(fabric, file);
    EXPECT_TRUE(result.succeeded()) << result;
    EXPECT_THAT(result.out, ContainsRegex("Checked: 9 nodes, [0-9]+ ports, 16 links"));
  }

  fabric.tell(R"(Unlink "dave HCA-1"[1])");
  for (const std::string& file : files) {
    EXPECT_THAT(validated(fabric, file).out,
                AllOf(testing::StartsWith("missing  dave HCA-1"), Not(HasSubstr("width"))));
  }
}

TEST(SimulatedFabric, HasItsNarrowLinkPointedOutWithNoEarlierFile) {
  Simulator fabric{small_topology(1)};
  fabric.start_manager();
  const auto names_it =
      ContainsRegex("slow +leaf port 2 to bravo port 1 +1X SDR +similar links run at 4X SDR");
  const Result result = fabric.inventory({"check", "--fabric"});
  EXPECT_EQ(result.exit_code, 1) << result;
  EXPECT_THAT(result.out, AllOf(names_it, HasSubstr("\n1 slow link in the fabric\n")));
  EXPECT_THAT(fabric.inventory({"create", "--fabric", "x.dat"}).out, names_it);
}

TEST(SimulatedFabric, HasTheOutputOfOtherToolsNamed) {
  Simulator fabric;
  fabric.start_manager();
  for (const Arguments& tool : std::vector<Arguments>{{"ibstat"},
                                                      {"iblinkinfo"},
                                                      {"iblinkinfo", "-l"},
                                                      {"perfquery"},
                                                      {"ibqueryerrors"},
                                                      {"ibroute", "2"},
                                                      {"saquery", "NR", "1"},
                                                      {"smpquery", "portinfo", "1"}}) {
    EXPECT_THAT(refusal_of(fabric.run(tool).out),
                testing::StartsWith("x.dat is the output of " + tool[0] + "; expected"));
  }
  for (const char* option : {"-S", "-H"}) {
    EXPECT_THAT(refusal_of(fabric.run({"ibnetdiscover", option}).out),
                HasSubstr("is a list of nodes without cables"));
  }
}

// osmtest goes on to fail, since the simulator cuts its replies short. By then it has parsed the
// file.
TEST(SimulatedFabric, OsmtestReadsWhatWeWrite) {
  Simulator fabric;
  fabric.start_manager();
  ASSERT_TRUE(fabric.inventory({"create", "--fabric", "--paths", "fabric.dat"}).succeeded());
  ASSERT_TRUE(run_iwarp({"run", "--", iwarp_command(), "inventory", "create",
                         fabric.directory() / "iwarp0.dat"})
                  .succeeded());
  const std::string ours =
      read_file(fabric.directory() / "fabric.dat") + read_file(fabric.directory() / "iwarp0.dat");
  ASSERT_THAT(ours, HasSubstr("link_downed"));
  const auto verdict_on = [&](const std::string& text) {
    write_file(fabric.directory() / "x.dat", text);
    std::filesystem::remove(fabric.directory() / "x.log");
    fabric.run({"osmtest", "-f", "v", "-i", "x.dat", "-l", "x.log"});
    return read_file(fabric.directory() / "x.log");
  };
  write_file(fabric.directory() / "listing", fabric.run({"ibnetdiscover"}).out);
  ASSERT_TRUE(fabric.inventory({"create", "--from", "listing", "listed.dat"}).succeeded());
  const std::string listed =
      read_file(fabric.directory() / "listed.dat") + read_file(fabric.directory() / "iwarp0.dat");
  for (const std::string& text : {ours, listed}) {
    EXPECT_THAT(verdict_on(text), AllOf(HasSubstr("Missing node 0x026977"), Not(HasSubstr("token")),
                                        Not(HasSubstr("osmtest_parse"))));
  }
  EXPECT_THAT(verdict_on(replaced(ours, "guid_cap", "gid_cap")),
              HasSubstr("unknown token: gid_cap"));
}

}  // namespace
}  // namespace iwarp::test
