// Error counters: how two readings compare, and where the local ones come from.
#include <nlohmann/json.hpp>

#include "tests/support/files.hpp"
#include "tests/tools/helpers.hpp"
#include "tests/tools/inventory/samples.hpp"
#include "tools/inventory/file/writer.hpp"
#include "tools/inventory/survey/module.hpp"

namespace iwarp::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using tools::inventory::port_field;

std::string with_downs(int count) {
  return with_port(sample(), 2, 2, "#iwarp: link_downed " + std::to_string(count));
}

std::string report_on_downs(int before, int after) {
  return report_on(with_downs(before), with_downs(after));
}

TEST(ErrorCounter, DiffersOnlyIfItShowsNewErrors) {
  const std::string line = "changed  leaf port 2 (to bravo)  link_downed  ";
  EXPECT_THAT(report_on_downs(3, 5), StartsWith(line + "3 -> 5, grew by 2\n1 difference"));
  EXPECT_THAT(report_on_downs(7, 2), StartsWith(line + "7 -> 2, was reset and then grew by 2\n"));
  EXPECT_THAT(report_on_downs(250, 255), StartsWith(line + "250 -> 255, grew by 5 or more\n"));
  EXPECT_THAT(report_on_downs(7, 7),
              AllOf(StartsWith("No differences"), testing::Not(HasSubstr("Not checked"))));
}

TEST(ErrorCounter, IsNotCheckedIfItMayHideErrors) {
  const std::string line = "Not checked: link_downed of leaf port 2 ";
  EXPECT_THAT(report_on_downs(7, 0),
              AllOf(StartsWith("No differences"), HasSubstr(line + "(reset in between)")));
  EXPECT_THAT(report_on_downs(255, 255),
              AllOf(StartsWith("No differences"), HasSubstr(line + "(at the maximum")));
}

TEST(ErrorCounter, CountsOnAPortThatIsDownBothTimes) {
  EXPECT_THAT(differences(with_port(sample(), 2, 5, "link_downed 1"),
                          with_port(sample(), 2, 5, "link_downed 2")),
              ElementsAre("changed port 2/5 link_downed 1>2"));
}

TEST(ErrorCounter, IsLeftOutIfIgnoredOrIfOneSideLacksIt) {
  EXPECT_THAT(differences(with_downs(0), with_downs(1), tools::inventory::Scope{{"counters"}}),
              ElementsAre());
  EXPECT_THAT(differences(sample("0.1/fabric.dat"), with_downs(9)), ElementsAre());
  EXPECT_THAT(differences(with_downs(9), sample()), ElementsAre());
}

TEST(ErrorCounter, IsReadFromAStoredFileAndGivenInJson) {
  const TemporaryDirectory directory;
  const std::string stored = sample("with-counters/site.dat");
  write_file(directory / "x.dat", replaced(stored, "link_downed     1", "link_downed     4"));
  const auto json =
      nlohmann::json::parse(run_iwarp({"inventory", "diff", "--json",
                                       sample_path("with-counters/site.dat"), directory / "x.dat"})
                                .out);
  EXPECT_EQ(json.at("differences"), nlohmann::json::parse(R"(
    [{"kind": "changed", "record": "port", "name": "director/L1", "guid": "0x0002c90300001001",
      "node_guid": "0x0002c90300001001", "lid": 3, "port": 2, "field": "link_downed", "part": null,
      "expected": "1", "actual": "4", "grew_by": 3, "reset": false, "saturated": false}])"));
  ASSERT_EQ(json.at("unknown_counters").size(), 1);
  EXPECT_EQ(json.at("unknown_counters").at(0).at("field"), "symbol_error");
  EXPECT_EQ(json.at("unknown_counters").at(0).at("saturated"), true);
}

void write_attribute(const std::filesystem::path& path, const std::string& value) {
  std::filesystem::create_directories(path.parent_path());
  write_file(path, value + '\n');
}

TEST(LocalCounters, OfInfiniBandAreThePortsOwn) {
  const TemporaryDirectory port;
  write_attribute(port / "counters/link_downed", "3");
  write_attribute(port / "counters/symbol_error", "N/A (no PMA)");
  write_attribute(port / "counters/port_rcv_errors", "70000");
  const tools::inventory::Record counters = tools::inventory::infiniband_counters(port.path());
  EXPECT_EQ(counters.given, port_field("link_downed").flag | port_field("port_rcv_errors").flag);
  EXPECT_EQ(counters[port_field("link_downed")], 3);
  EXPECT_EQ(counters[port_field("port_rcv_errors")], 65535);
}

TEST(LocalCounters, OfEthernetAreTheInterfaces) {
  const TemporaryDirectory sysfs;
  EXPECT_EQ(tools::inventory::ethernet_counters(sysfs / "port", sysfs / "net").given, 0);
  write_attribute(sysfs / "port/gid_attrs/ndevs/0", "eth1");
  write_attribute(sysfs / "net/eth1/carrier_down_count", "2");
  const tools::inventory::LocalPort local{
      .port = {.link_layer = IBV_LINK_LAYER_ETHERNET},
      .counters = tools::inventory::ethernet_counters(sysfs / "port", sysfs / "net")};
  EXPECT_THAT(as_file(inventory_of(std::span{&local, 1})),
              HasSubstr("#iwarp: link_downed     2\n"));
}

}  // namespace
}  // namespace iwarp::test
