// The local devices: iwarp0 for real, and adapters as verbs would describe them.
#include <endian.h>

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
using testing::Not;
using tools::inventory::LocalPort;

Result on_iwarp0(const Arguments& arguments) {
  return run_iwarp(Arguments{"run", "--", iwarp_command(), "inventory"} + arguments);
}

LocalPort adapter_port(std::uint8_t number, std::uint8_t link_layer) {
  return {.device_name = "mlx5_0",
          .node_type = IBV_NODE_CA,
          .device = {.node_guid = htobe64(0x100002), .phys_port_cnt = 2},
          .number = number,
          .port = {.state = IBV_PORT_ACTIVE,
                   .max_mtu = IBV_MTU_2048,
                   .active_mtu = IBV_MTU_2048,
                   .gid_tbl_len = 32,
                   .port_cap_flags = 0x50C048,
                   .lid = 3,
                   .sm_lid = 1,
                   .max_vl_num = 4,
                   .subnet_timeout = 0x1F,
                   .active_width = 2,
                   .active_speed = 1,
                   .phys_state = 5,
                   .link_layer = link_layer},
          .gid = {.global = {htobe64(0xfe80ULL << 48), htobe64(0x100002 + number)}}};
}

std::string file_of(const std::vector<LocalPort>& ports) { return as_file(inventory_of(ports)); }

// The stored sample, which another host recorded, with the GUID of this one.
std::string sample_of_this_host() {
  const std::string guid = "0x0269776172700000";
  const std::string listing = on_iwarp0({"create", "--json", TemporaryDirectory{} / "x.dat"}).out;
  const std::string ours = listing.substr(listing.find("0x026977"), guid.size());
  return replaced(sample("0.1/iwarp0.dat"), guid, ours);
}

TEST(InventoryOfIwarp0, IsTheSameInEveryProcessAndValidates) {
  const TemporaryDirectory directory;
  const Result created = on_iwarp0({"create", directory / "one.dat"});
  ASSERT_TRUE(created.succeeded()) << created;
  EXPECT_THAT(created.out, HasSubstr("Recorded 1 node, 1 port in "));
  EXPECT_THAT(on_iwarp0({"create", "--json", directory / "two.dat"}).out,
              HasSubstr(R"({"name":"iwarp0","guid":"0x026977)"));
  EXPECT_EQ(read_file(directory / "one.dat"), read_file(directory / "two.dat"));

  write_file(directory / "stored.dat", sample_of_this_host());
  for (const char* file : {"one.dat", "stored.dat"}) {
    const Result checked = on_iwarp0({"validate", "--volatile", directory / file});
    EXPECT_TRUE(checked.succeeded()) << checked;
    EXPECT_THAT(checked.out, HasSubstr("Checked: 1 node, 1 port\nNot checked: paths, links"));
  }
}

TEST(InventoryOfIwarp0, DiffersFromAnEditedFile) {
  const TemporaryDirectory directory;
  write_file(directory / "x.dat", replaced(sample_of_this_host(), "QDR", "DDR"));
  const Result result = on_iwarp0({"validate", directory / "x.dat"});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out, HasSubstr("changed  iwarp0 port 1  link_speed.active  DDR -> QDR\n"));
}

TEST(InventoryOfIwarp0, IsNotThatOfAnotherHost) {
  const Result result = on_iwarp0({"validate", sample_path("0.1/iwarp0.dat")});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.out, HasSubstr("0x0269776172700000"));
}

TEST(InventoryOfIwarp0, IsNotThatOfAFabric) {
  const Result result = on_iwarp0({"validate", sample_path("osmtest/small.dat")});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.err, HasSubstr("did you mean --fabric?"));
}

// An empty /dev hides any real device from libibverbs.
TEST(InventoryOfNoDevice, IsAnErrorThatSaysHowToGetOne) {
  const TemporaryDirectory directory;
  write_file(directory / "x.dat", sample("0.1/iwarp0.dat"));
  for (const char* verb : {"create", "validate"}) {
    EXPECT_THAT(run({{"unshare", "-rmn", "sh", "-ec", R"(mount -t tmpfs none /dev; exec "$@")",
                      "sh", iwarp_command(), "inventory", verb, directory / "x.dat"}}),
                is_complaint_about("found no RDMA device; for the software device iwarp0, put"));
  }
  EXPECT_EQ(read_file(directory / "x.dat"), sample("0.1/iwarp0.dat"));
}

TEST(InventoryOfAnAdapter, AgreesWithTheFabricsViewOfIt) {
  const std::string local = file_of({adapter_port(1, IBV_LINK_LAYER_INFINIBAND)});
  EXPECT_THAT(local, AllOf(HasSubstr("port_guid               0x0000000000100003"),
                           HasSubstr("master_sm_base_lid      0x1")));
  EXPECT_THAT(differences(without_records(local, "NODE"), sample()), ElementsAre());
}

TEST(InventoryOfAnAdapter, LeavesOutWhatMeansNothingOnEthernet) {
  LocalPort roce = adapter_port(1, IBV_LINK_LAYER_ETHERNET);
  roce.port.port_cap_flags = IBV_PORT_IP_BASED_GIDS | IBV_PORT_CM_SUP;
  roce.port.gid_tbl_len = 256;
  roce.port.bad_pkey_cntr = 70'000;
  const std::string file = file_of({roce});
  for (const char* key :
       {"base_lid", "lmc", "prefix", "port_guid", "vl_cap", "sm_sl", "guid_cap"}) {
    EXPECT_THAT(file, Not(HasSubstr(key)));
  }
  EXPECT_THAT(file, AllOf(HasSubstr("capability_mask         0x10000\n"),
                          HasSubstr("p_key_violations        0xFFFF\n")));
}

TEST(InventoryOfAnAdapter, ShowsAFallBetweenExtendedSpeeds) {
  const auto at_speed = [](std::uint8_t code) {
    LocalPort local = adapter_port(1, IBV_LINK_LAYER_INFINIBAND);
    local.port.active_speed = code;
    return file_of({local});
  };
  EXPECT_THAT(differences(at_speed(32), at_speed(16)),
              ElementsAre("changed port 3/1 link_speed_ext EDR>FDR"));
  EXPECT_THAT(differences(at_speed(8), at_speed(64)),
              ElementsAre("changed port 3/1 link_speed_ext none>HDR"));
}

TEST(InventoryOfAnAdapter, KeepsApartPortsWithTheSameLidOrNone) {
  for (const std::uint8_t layer : {IBV_LINK_LAYER_INFINIBAND, IBV_LINK_LAYER_ETHERNET}) {
    std::vector ports{adapter_port(1, layer), adapter_port(2, layer)};
    const std::string before = file_of(ports);
    ports[1].port.state = IBV_PORT_DOWN;
    std::ranges::reverse(ports);
    EXPECT_THAT(report_on(before, file_of(ports)),
                testing::StartsWith("changed  mlx5_0 port 2  port_state  ACTIVE -> DOWN\n1 diff"));
  }
}

}  // namespace
}  // namespace iwarp::test
