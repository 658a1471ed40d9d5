// The files say what the verbs say.
#include <arpa/inet.h>
#include <fcntl.h>
#include <net/if.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "tests/support/files.hpp"
#include "tests/transport/discovery/opened_device.hpp"

namespace iwarp::test {
namespace {

using Attributes = OpenedDevice;

unsigned long number_in(const std::filesystem::path& file) {
  return std::stoul(read_file(file), nullptr, 0);
}

TEST_F(Attributes, AreWhereTheDeviceSays) {
  EXPECT_EQ(device, "/sys/class/infiniband/" + name);
  const std::filesystem::path verbs = context->device->dev_path;
  EXPECT_EQ(verbs, std::string{"/sys/class/infiniband_verbs/"} + context->device->dev_name);
  EXPECT_EQ(read_file(verbs / "ibdev"), name + '\n');
  EXPECT_EQ(read_file(verbs / "../../numa_node"), "-1\n");

  const std::string special = std::string{"/dev/infiniband/"} + context->device->dev_name;
  struct stat status{};
  ASSERT_EQ(stat(special.c_str(), &status), 0);
  EXPECT_EQ(read_file(verbs / "dev"), std::to_string(major(status.st_rdev)) + ':' +
                                          std::to_string(minor(status.st_rdev)) + '\n');
}

TEST_F(Attributes, OfTheDeviceAgree) {
  ibv_device_attr attributes{};
  ASSERT_EQ(ibv_query_device(context, &attributes), 0);
  std::string guid = read_file(device / "node_guid");
  EXPECT_THAT(guid, testing::MatchesRegex("([0-9a-f]{4}:){3}[0-9a-f]{4}\n"));
  std::erase(guid, ':');
  EXPECT_EQ(std::stoull(guid, nullptr, 16), be64toh(attributes.node_guid));
  EXPECT_EQ(read_file(device / "fw_ver"), std::string{attributes.fw_ver} + '\n');
  EXPECT_EQ(read_file(device / "node_type"), name == "roce0" ? "1: CA\n" : "4: RNIC\n");
}

TEST_F(Attributes, OfThePortAgree) {
  ibv_port_attr attributes{};
  ASSERT_EQ(ibv_query_port(context, 1, &attributes), 0);
  EXPECT_EQ(read_file(port / "state"), "4: ACTIVE\n");
  EXPECT_EQ(read_file(port / "phys_state"), "5: LinkUp\n");
  EXPECT_EQ(read_file(port / "link_layer"), "Ethernet\n");
  EXPECT_EQ(read_file(port / "rate"), "10 Gb/sec (1X QDR)\n");
  EXPECT_EQ(read_file(port / "pkeys/0"), "0xffff\n");
  EXPECT_EQ(number_in(port / "lid"), attributes.lid);
  EXPECT_EQ(number_in(port / "cap_mask"), attributes.port_cap_flags);
}

TEST_F(Attributes, OfEveryGidAgree) {
  ibv_port_attr attributes{};
  ASSERT_EQ(ibv_query_port(context, 1, &attributes), 0);
  int used = 0;
  for (int index = 0; index < attributes.gid_tbl_len; ++index) {
    SCOPED_TRACE(index);
    const std::string file = std::to_string(index);
    ibv_gid_entry entry{};
    const bool is_used = ibv_query_gid_ex(context, 1, index, &entry, 0) == 0;
    used += is_used ? 1 : 0;

    const std::string text = read_file(port / "gids" / file);
    ASSERT_THAT(text, testing::MatchesRegex("([0-9a-f]{4}:){7}[0-9a-f]{4}\n"));
    ibv_gid gid{};
    ASSERT_EQ(inet_pton(AF_INET6, text.substr(0, text.size() - 1).c_str(), &gid), 1);
    EXPECT_THAT(gid.raw, testing::ElementsAreArray(entry.gid.raw));

    const char* type = entry.gid_type == IBV_GID_TYPE_ROCE_V2 ? "RoCE v2\n" : "IB/RoCE v1\n";
    EXPECT_EQ(read_file(port / "gid_attrs/types" / file), is_used ? type : "");
    std::string net = read_file(port / "gid_attrs/ndevs" / file);
    ASSERT_EQ(net.ends_with('\n'), is_used);
    if (!is_used) continue;
    net.pop_back();
    EXPECT_EQ(if_nametoindex(net.c_str()), entry.ndev_ifindex);
    for (const auto& holder : {device / "device", port})
      EXPECT_TRUE(equivalent(holder / "net" / net, "/sys/class/net/" + net));
  }
  EXPECT_GT(used, 0);
  EXPECT_FALSE(exists(port / "gids" / std::to_string(attributes.gid_tbl_len)));
}

}  // namespace
}  // namespace iwarp::test
