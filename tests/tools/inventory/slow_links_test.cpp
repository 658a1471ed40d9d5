// Links that are slower or narrower than they could be, from one file alone.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/tools/helpers.hpp"
#include "tests/tools/inventory/samples.hpp"
#include "tools/inventory/survey/module.hpp"

namespace iwarp::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

Result checked(const std::string& text, const Arguments& options = {}) {
  return run({.arguments = Arguments{iwarp_command(), "inventory", "check", "/dev/stdin"} + options,
              .input = text});
}

// With -p, the hosts of one switch.
std::string hosts_at(const Arguments& rates, int lid = 100) {
  std::string text;
  for (int port = 1; port <= std::ssize(rates); ++port) {
    text += fmt::format("SW {0} {1} 0x{0} {2} - CA {3} 1 0x{3} ( 's{0}' - 'h{3}' )\n", lid, port,
                        rates[port - 1], lid + port);
  }
  return text;
}

// Two ports that support and enable up to 4X XDR, but for what `lines` say.
std::string cable_with(const std::string& lines, const std::string& far_lines = "") {
  const std::string common =
      "port_num 1;link_width_supported 0x13;link_width_enabled 0x13;link_width_active 4X;"
      "link_speed_supported 7;link_speed 0x47;link_speed_ext_supported 0x2F;"
      "link_speed_ext_enabled 0x2F;link_speed_ext XDR;" +
      lines;
  return record("PORT", "lid 1;" + common) + record("PORT", "lid 2;" + common + ';' + far_lines) +
         record("LINK", "from_lid 1;from_port_num 1;to_lid 2;to_port_num 1");
}

TEST(SlowLink, IsOneBelowWhatBothEndsSupport) {
  EXPECT_EQ(checked(cable_with("")).out, "No slow links in /dev/stdin\nChecked: 1 cable\n");
  const Result slower = checked(cable_with("link_speed_ext NDR"));
  EXPECT_EQ(slower.exit_code, 1);
  EXPECT_EQ(slower.out, R"(slow  LID 1 port 1 to LID 2 port 1  4X NDR  both ends support 4X XDR

1 slow link in /dev/stdin
Checked: 1 cable
)");
  EXPECT_THAT(checked(cable_with("link_width_active 2X")).out,
              HasSubstr("2X XDR  both ends support 4X XDR\n"));
}

TEST(SlowLink, IsNotOneWhoseOtherEndCanDoNoMore) {
  EXPECT_THAT(checked(cable_with("link_speed_ext EDR", "link_speed_ext_supported 3")).out,
              StartsWith("No slow links"));
}

TEST(SlowLink, IsOnlyLimitedIfItHasAllThatIsEnabled) {
  const Result result = checked(cable_with("link_speed_ext EDR", "link_speed_ext_enabled 3"));
  EXPECT_TRUE(result.succeeded()) << result;
  EXPECT_THAT(result.out, AllOf(StartsWith("limited "), HasSubstr("but only 4X EDR is enabled")));
  EXPECT_EQ(checked(cable_with("link_speed_ext FDR", "link_speed_ext_enabled 3")).exit_code, 1);
}

TEST(SlowLink, IsOneBelowItsLike) {
  const Result result = checked(sample("ibnetdiscover/site-changed.topo"), {"--json"});
  EXPECT_EQ(result.exit_code, 1);
  // The QDR host is of another model, so it is not among them.
  EXPECT_EQ(nlohmann::json::parse(result.out), nlohmann::json::parse(R"(
    {"schema": 1, "gaps": [], "cables": 7, "slow_links": [
      {"kind": "slow", "name": "rack 7's leaf", "guid": "0x0002c90300002000",
       "node_guid": "0x0002c90300002000", "lid": 2, "port": 3,
       "to": {"name": "carol HCA-1", "guid": "0x0002c90300005001",
              "node_guid": "0x0002c90300005000", "lid": 5, "port": 1},
       "active": "1X EDR", "supported": null, "enabled": null, "usual": "4X EDR"}]})"));
  EXPECT_TRUE(checked(sample("ibnetdiscover/site.topo")).succeeded());
}

TEST(SlowLink, IsJudgedByItsSwitchWhereModelsAreUnknown) {
  EXPECT_THAT(checked(hosts_at({"4x NDR", "4x HDR", "4x NDR"})).out,
              StartsWith("slow  s100 port 2 to h102 port 1  4X HDR  similar links run at 4X NDR\n"
                         "\n1 slow link"));
  const std::string uplink = "SW 100 9 0x100 4x HDR - SW 200 9 0x200 ( 's100' - 's200' )\n";
  for (const std::string& healthy :
       {hosts_at({"4x EDR", "2x HDR", "2x HDR"}), hosts_at({"4x EDR", "4x EDR", "4x HDR"}),
        hosts_at({"2x HDR"}) + uplink + hosts_at({"4x HDR", "4x HDR"}, 200)}) {
    EXPECT_THAT(checked(healthy).out, StartsWith("No slow links")) << healthy;
  }
}

TEST(SlowLink, CannotBeLookedForWithoutLinks) {
  EXPECT_THAT(checked(sample("0.1/iwarp0.dat")), is_complaint_about("has no link of known width"));
  EXPECT_THAT(run_iwarp({"inventory", "check"}), is_complaint_about("FILE or --fabric"));
}

// No simulator has XDR. The bits are where rdma-core 65 reads them.
TEST(ExtendedSpeeds, CountOnlyIfTheCapabilitiesSaySo) {
  using tools::inventory::port_field;
  std::array<std::uint8_t, 64> own{};
  std::array<std::uint8_t, 64> managed{};
  own[56] = 0b0'01'01'001;
  own[62] = 0x8F;
  own[63] = 0x0C;
  const auto speeds = [&] {
    tools::inventory::Record port;
    set_extended_speeds(port, own, managed);
    return std::array{port[port_field("link_speed_ext")],
                      port[port_field("link_speed_ext_supported")],
                      port[port_field("link_speed_ext_enabled")]};
  };
  EXPECT_THAT(speeds(), testing::ElementsAre(0, 0, 0));
  managed[22] = 0xC0;
  EXPECT_THAT(speeds(), testing::ElementsAre(8, 0xF, 0xC));
  managed[60] = 0x08;
  EXPECT_THAT(speeds(), testing::ElementsAre(0x20, 0x2F, 0x2C));
}

}  // namespace
}  // namespace iwarp::test
