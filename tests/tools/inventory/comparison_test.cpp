// What counts as a difference, and how it is told.
#include <fmt/format.h>

#include "tests/tools/helpers.hpp"
#include "tests/tools/inventory/samples.hpp"

namespace iwarp::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using tools::inventory::Scope;

// small.dat, with these lines in bravo's port.
std::string with_bravo(const std::string& lines) { return with_port(sample(), 3, 1, lines); }

std::string host(int lid, const std::string& name) {
  return record("NODE",
                fmt::format("lid {0};node_type 1;port_guid {0};# node_desc {1}", lid, name));
}

std::string switch_node(int lid, const std::string& name) {
  return replaced(host(lid, name), "node_type 1", "node_type 2");
}

std::string cable(int lid, int port, int far_lid, int far_port) {
  constexpr const char* form = "from_lid {};from_port_num {};to_lid {};to_port_num {}";
  return record("LINK", fmt::format(form, lid, port, far_lid, far_port)) +
         record("LINK", fmt::format(form, far_lid, far_port, lid, port));
}

TEST(InventoryComparison, ComparesAll32KeysOfAPort) {
  const Arguments lines = lines_of(sample().substr(sample().find("\nm_key ") + 1));
  ASSERT_EQ(lines.at(32), "END");
  for (std::size_t i = 0; i < 32; ++i) {
    const std::string key = lines[i].substr(0, lines[i].find(' '));
    EXPECT_THAT(differences(with_bravo(key + " 2"), with_bravo(key + " 3"), Scope{{}, true}),
                ElementsAre(StartsWith("changed port 3/1 " + key)));
  }
}

TEST(InventoryComparison, DecodesEachPartOfAPackedKey) {
  EXPECT_THAT(differences(with_bravo("link_speed 0x47;mtu_smsl 0x50;link_speed_ext EDR"),
                          with_bravo("link_speed 0x13;link_speed_ext FDR")),
              ElementsAre("changed port 3/1 link_speed.active QDR>SDR",
                          "changed port 3/1 link_speed.enabled SDR|DDR|QDR>SDR|DDR",
                          "changed port 3/1 mtu_smsl.mtu 4096>2048",
                          "changed port 3/1 link_speed_ext EDR>FDR"));
  EXPECT_THAT(report_on(sample(), with_bravo("capability_mask 0x50C042")),
              HasSubstr("0x50C048 -> 0x50C042, lost TRAPS, gained IS_SM"));
}

TEST(InventoryComparison, LeavesOutWhatChangesOnAHealthyFabricUnlessAsked) {
  const std::string busy = with_bravo(
      "m_key_violations 1;p_key_violations 2;q_key_violations 3;local_port_num 4;vl_stall_life 1");
  EXPECT_THAT(differences(sample(), busy), ElementsAre());
  EXPECT_THAT(report_on(sample(), busy),
              HasSubstr("Not checked: local_port_num, vl_stall_life, m_key_violations, "
                        "p_key_violations, q_key_violations (can change on a healthy fabric"));
  EXPECT_THAT(differences(sample(), busy, Scope{{}, true}), testing::SizeIs(6));
}

TEST(InventoryComparison, IgnoresKeysPartsAndKinds) {
  const std::string slow = with_bravo("link_speed 0x22");
  EXPECT_THAT(differences(sample(), slow, Scope{{"LINK_SPEED"}}), ElementsAre());
  EXPECT_THAT(differences(sample(), slow, Scope{{"link_speed.enabled"}}),
              ElementsAre("changed port 3/1 link_speed.active SDR>DDR"));
  EXPECT_THAT(report_on(sample(), slow, Scope{{"ports", "path", "pkey"}}),
              AllOf(StartsWith("No differences"), HasSubstr("Not checked: ports, paths (ignored)"),
                    HasSubstr("Not checked: pkey (ignored)")));
}

TEST(InventoryComparison, SaysWhatEitherSideLeftOut) {
  const std::string no_paths = without_records(sample(), "PATH");
  EXPECT_THAT(
      report_on(no_paths, sample()),
      AllOf(StartsWith("No differences"), HasSubstr("Not checked: paths (none in old.dat)")));
  EXPECT_THAT(
      report_on(sample(), replaced(no_paths, "\nguid_cap", "\n# guid_cap")),
      AllOf(StartsWith("No differences"), HasSubstr("Not checked: paths (not given by new.dat)"),
            HasSubstr("Not checked: guid_cap (not given by new.dat)")));
}

TEST(InventoryComparison, TakesAFileWithoutNodesAsAChecklist) {
  const std::string list = record("PORT", "lid 3;port_num 1;link_width_active 4X");
  EXPECT_THAT(
      report_on(list, sample("osmtest/small-changed.dat")),
      AllOf(StartsWith("changed  bravo port 1 (to leaf)  link_width_active  4X -> 1X\n1 diff"),
            HasSubstr("Not checked: 8 ports (not listed in old.dat)")));
  EXPECT_THAT(differences(list, list + record("PORT", "lid 9")), ElementsAre("added port 9/0"));
}

TEST(InventoryComparison, NoticesAPortThatTheFileLacks) {
  EXPECT_THAT(
      differences(without_records(sample(), "PORT", "port_num                0x5"), sample()),
      ElementsAre("added port 2/5"));
}

TEST(InventoryComparison, ChecksWhatOsmtestOnlyWritesOnceItIsUncommented) {
  const std::string checked =
      replaced(replaced(sample(), "# rate", "rate"), "# node_desc", "node_desc");
  EXPECT_THAT(differences(checked, replaced(checked, "bravo", "echo # 2")),
              ElementsAre("changed node 3 node_desc bravo>echo # 2"));
  EXPECT_THAT(differences(checked, replaced(checked, "rate                  0x83", "rate 0x82")),
              AllOf(testing::SizeIs(16), testing::Each(testing::EndsWith("rate 10Gb/s>2.5Gb/s"))));
  EXPECT_THAT(differences(sample(), replaced(sample(), "bravo", "echo")), ElementsAre());
}

TEST(InventoryComparison, ComparesOnlyWhatMeansSomethingOnAPortThatIsDown) {
  const std::string down = with_bravo("port_state DOWN");
  EXPECT_THAT(differences(down, with_port(down, 3, 1, "link_width_active 1X;link_width_enabled 1")),
              ElementsAre("changed port 3/1 link_width_enabled 1X|4X>1X"));
  // The administrator gave zeros for this one, which was never cabled.
  EXPECT_THAT(
      differences(sample(), with_port(sample(), 2, 4, "link_width_supported 3;port_state 2")),
      ElementsAre("changed port 2/4 port_state DOWN>INIT"));
  EXPECT_THAT(differences(record("PORT", "lid 2;port_num 4;link_width_active 4X"), sample()),
              ElementsAre("changed port 2/4 link_width_active 4X>0x0"));
}

TEST(InventoryComparison, FollowsTheFurtherLidsOfARenumberedPort) {
  const auto fabric = [](int base) {
    return record("NODE", fmt::format("lid {};port_guid 7", base)) +
           record("PORT", fmt::format("lid {};port_num 1;lmc 1", base)) +
           record("PATH", fmt::format("slid {};dlid {}", base, base + 1));
  };
  EXPECT_THAT(differences(fabric(4), fabric(8)), ElementsAre("changed node 4 lid 4>8"));
}

TEST(InventoryComparison, TellsApartDevicesThatShareAGuid) {
  const auto device = [](int label, const std::string& name, const std::string& state) {
    return record("NODE",
                  fmt::format("lid {};node_guid 7;port_num 1;# node_desc {}", label, name)) +
           record("PORT", fmt::format("lid {};port_num 1;port_state {}", label, state));
  };
  const std::string both = device(0xC000, "rxe0", "DOWN") + device(0xC001, "siw0", "ACTIVE");
  EXPECT_THAT(
      report_on(both, device(0xC000, "siw0", "ACTIVE")),
      StartsWith("missing  rxe0 (GUID 0x0000000000000007)\n           and with it 1 port\n2 "));
}

TEST(InventoryFolding, PutsHostsUnderTheSwitchThatTookThem) {
  const std::string core = switch_node(1, "spine") + host(2, "alpha") + cable(1, 1, 2, 1);
  const std::string rack = switch_node(3, "leaf") + host(4, "bravo") + host(5, "carol") +
                           cable(1, 2, 3, 9) + cable(3, 1, 4, 1) + cable(3, 2, 5, 1);
  EXPECT_THAT(report_on(core + rack, core),
              StartsWith("missing  leaf (switch, LID 3, GUID 0x0000000000000003)\n"
                         "           and with it 2 nodes, 6 links\n"
                         "           nodes: bravo, carol\n"
                         "9 differences"));
}

TEST(InventoryFolding, PutsALinkUnderThePortThatWentDown) {
  const std::string nodes = switch_node(1, "spine") + switch_node(2, "leaf") + cable(1, 1, 2, 1);
  const std::string up = record("PORT", "lid 1;port_num 2;port_state ACTIVE");
  EXPECT_THAT(report_on(nodes + up + cable(1, 2, 2, 2), nodes + replaced(up, "ACTIVE", "DOWN")),
              StartsWith("changed  spine port 2 (to leaf)  port_state  ACTIVE -> DOWN\n"
                         "           and with it 2 links\n3 differences"));
  EXPECT_THAT(
      report_on(nodes + cable(1, 2, 2, 2), nodes),
      StartsWith("missing  link from spine port 2 to leaf port 2, and back\n2 differences"));
}

TEST(InventoryFolding, NamesBothEndsOfCablesThatWereSwapped) {
  const std::string nodes = switch_node(1, "leaf") + host(2, "twin") + host(3, "twin");
  EXPECT_THAT(report_on(nodes + cable(1, 1, 2, 1) + cable(1, 2, 3, 1),
                        nodes + cable(1, 1, 3, 1) + cable(1, 2, 2, 1)),
              testing::ContainsRegex(
                  R"(leaf port 1 +cabled to  twin \[LID 2\] port 1 -> twin \[LID 3\] port 1)"));
}

TEST(InventoryFolding, GivesOneLineToWhatHappenedToMany) {
  EXPECT_THAT(
      report_on(sample(), replaced(sample(), "0xfe80", "0xfec0")),
      StartsWith("changed  alpha port 1, leaf port 0, bravo port 1 and 1 more  subnet_prefix  "
                 "0xfe80000000000000 -> 0xfec0000000000000\n"
                 "           and with it 16 paths\n36 differences"));
  EXPECT_THAT(
      report_on(sample(), without_records(sample(), "PATH", "slid                    0x3")),
      StartsWith("missing  path from bravo to alpha, leaf, bravo and 1 more\n4 differences"));
}

}  // namespace
}  // namespace iwarp::test
