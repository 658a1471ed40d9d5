// Faults of OpenSM's osmtest, each of which lets a wrong fabric pass or a right one fail.
#include "tests/support/files.hpp"
#include "tests/tools/helpers.hpp"
#include "tests/tools/inventory/samples.hpp"
#include "tests/tools/inventory/simulator.hpp"

namespace iwarp::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string refusal_of_port(const std::string& line) {
  return refusal_of(record("PORT", "lid 3;" + line));
}

Arguments checked_on_bravo(const std::string& lines, const std::string& actual = sample()) {
  return differences(record("PORT", "lid 3;port_num 1;" + lines), actual);
}

TEST(UnlikeOsmtest, KeysMatchOnlyAsAWhole) {
  for (const std::string key : {"lid_mask", "endpoint", "state_info1", "m_kez"}) {
    EXPECT_THAT(refusal_of_port(key + " 1"), HasSubstr("x.dat:3: unknown key \"" + key));
  }
  EXPECT_THAT(refusal_of_port("link_speed_active 1"),
              HasSubstr("the nearest is link_speed.active"));
}

TEST(UnlikeOsmtest, AMaskIsAsNarrowAsItsField) {
  const std::string packed = with_port(sample(), 3, 1, "mpb 2;lmc 1");
  for (const char* line : {"port_state ACTIVE", "link_speed_supported 7", "mpb 2", "lmc 1"}) {
    EXPECT_THAT(checked_on_bravo(line, packed), ElementsAre()) << line;
  }
  EXPECT_THAT(checked_on_bravo("port_state INIT"),
              ElementsAre("changed port 3/1 port_state INIT>ACTIVE"));
}

TEST(UnlikeOsmtest, AMisspeltKeyIsAnErrorAndACommentNever) {
  for (const char* kind : {"NODE", "PORT", "PATH", "LINK"}) {
    EXPECT_THAT(refusal_of(record(kind, "lidd 1")), HasSubstr("x.dat:2: unknown key \"lidd\""));
  }
  EXPECT_EQ(refusal_of(record("LINK", "from_lid 1;# rack 4;from_port_num 1")), "");
}

TEST(UnlikeOsmtest, NumbersAreChecked) {
  EXPECT_THAT(refusal_of_port("guid_cap banana"), HasSubstr("takes a number, not \"banana\""));
  EXPECT_THAT(refusal_of_port("guid_cap 0x102"), HasSubstr("too large for guid_cap"));
  EXPECT_THAT(refusal_of_port("state_info2 0x152"), HasSubstr("too large for state_info2"));
  EXPECT_THAT(refusal_of_port("lmc 8"), HasSubstr("too large for lmc, which has 3 bits"));
  EXPECT_THAT(checked_on_bravo("port_state active"), ElementsAre());
  EXPECT_THAT(checked_on_bravo("port_state 4"), ElementsAre());
}

TEST(UnlikeOsmtest, NoRecordIsDropped) {
  for (const std::string& once :
       {record("NODE", "lid 1;;"), record("NODE", "port_guid 1;;"), record("NODE", "node_guid 1;;"),
        record("PORT", "lid 1;port_num 1;"), record("PATH", "slid 1;dlid 2;"),
        record("LINK", "from_lid 1;from_port_num 1;")}) {
    EXPECT_THAT(refusal_of(once + once),
                AllOf(HasSubstr("x.dat:6: duplicate"), HasSubstr("the one on line 1")));
  }
  EXPECT_EQ(refusal_of(record("NODE", "revision 1")),
            "x.dat:1: this node has no port_guid, node_guid or lid");
  EXPECT_EQ(refusal_of(record("PORT", "port_num 1")), "x.dat:1: this port has no lid");
  EXPECT_THAT(differences(record("NODE", "port_guid 0x100003;revision 1"), sample()),
              Contains("changed node 3 revision 0x1>0xA1"));
}

TEST(UnlikeOsmtest, LinesAreReadWholeAndNoStrayWordIsForgiven) {
  EXPECT_THAT(checked_on_bravo("#" + std::string(118, ' ') + "port_state DOWN"), ElementsAre());
  EXPECT_EQ(refusal_of("\r\n" + record("PORT", "lid 1\r;\r")), "");
  EXPECT_THAT(refusal_of(record("PORT", "lid 1") + "DEFINE_PROT\n"),
              HasSubstr("x.dat:4: \"DEFINE_PROT\" is outside any record"));
}

TEST(UnlikeOsmtest, EachDifferenceIsToldOnceAndAsItIs) {
  EXPECT_THAT(
      checked_on_bravo("base_lid 4;link_speed 0x12"),
      ElementsAre("changed port 3/1 base_lid 4>3", "changed port 3/1 link_speed.enabled DDR>SDR"));
  EXPECT_THAT(report_on(sample(), without_records(sample(), "PORT", "port_num                0x6")),
              testing::StartsWith("missing  leaf port 6\n1 difference"));
}

TEST(UnlikeOsmtest, NothingPassesForWantOfAnAnswer) {
  const TemporaryDirectory directory;
  const std::string file = directory / "kept.dat";
  write_file(file, sample("0.1/iwarp0.dat"));
  for (const char* verb : {"create", "validate"}) {
    EXPECT_THAT(run_iwarp({"inventory", verb, "--fabric", "--device", "absent", file}),
                is_complaint_about("found no InfiniBand port on absent"));
  }
  EXPECT_THAT(run_iwarp({"inventory", "diff", "--ignore", "nodes,ports", file, file}),
              is_complaint_about("nothing to check"));

  const Simulator fabric;
  fabric.tell(R"(Error "bravo"[1] 100)");
  const Result cut_short = fabric.inventory({"create", "--fabric", file});
  EXPECT_EQ(cut_short.exit_code, 2) << cut_short;
  EXPECT_THAT(cut_short.err, AllOf(HasSubstr("port 2 has a link, but nothing answers"),
                                   HasSubstr("kept.dat was not written")));
  EXPECT_EQ(read_file(file), sample("0.1/iwarp0.dat"));
}

TEST(UnlikeOsmtest, ANodeIsKnownByItsGuid) {
  // The manager's own host, whose LID every other port holds too.
  EXPECT_THAT(differences(sample(), with_lids_swapped(sample(), 1, 9)),
              ElementsAre("changed node 1 lid 1>9"));
  EXPECT_THAT(differences(sample(), with_lids_swapped(sample(), 3, 4)),
              ElementsAre("changed node 3 lid 3>4", "changed node 4 lid 4>3"));

  const std::string reused = replaced(
      replaced(replaced(sample(), "100004", "100008"), "100005", "100009"), "carol", "david");
  EXPECT_THAT(differences(sample(), reused),
              AllOf(Contains("removed node 4"), Contains("added node 4"),
                    Not(Contains(HasSubstr("changed node")))));
  EXPECT_THAT(report_on(sample(), reused),
              testing::StartsWith(
                  "missing  carol (adapter, LID 4, GUID 0x0000000000100005), was on leaf port 3\n"
                  "           and with it 1 port, 1 link, 7 paths\n"
                  "new      david (adapter, LID 4, GUID 0x0000000000100009), now on leaf port 3\n"
                  "           and with it 1 port, 2 links, 7 paths\n21 differences"));
}

}  // namespace
}  // namespace iwarp::test
