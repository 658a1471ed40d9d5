// iwarp inventory inside the guest, on the kernel's siw0.
#include <gmock/gmock.h>

#include "tests/interop/lab.hpp"
#include "tests/support/files.hpp"

namespace iwarp::test {
namespace {

TEST(InventoryOnSiw, ValidatesUntilTheLinkGoesDown) {
  const Lab lab{"default"};
  const std::string file = lab.share() / "siw0.dat";
  const auto inventory = [&](const char* verb) {
    return run(lab.on_guest({iwarp_command(), "inventory", verb, file}));
  };

  const Result created = inventory("create");
  ASSERT_TRUE(created.succeeded()) << created;
  EXPECT_THAT(run({{iwarp_command(), "inventory", "show", file}}).out,
              testing::ContainsRegex("siw0 +RNIC +0x[0-9a-f]{16} +- +1 +ACTIVE +LINK_UP .* 1024"));
  const Result unchanged = inventory("validate");
  EXPECT_TRUE(unchanged.succeeded()) << unchanged;

  ASSERT_TRUE(run(lab.on_guest({"ip", "link", "set", "eth0", "down"})).succeeded());
  Result down;
  ASSERT_TRUE(wait_until([&] { return !(down = inventory("validate")).succeeded(); }));
  EXPECT_EQ(down.exit_code, 1) << down;
  EXPECT_THAT(down.out,
              testing::ContainsRegex("^changed  siw0 port 1  port_state +ACTIVE -> DOWN"));
}

// A veth loses its carrier while its peer is down, as a port does without its cable.
TEST(InventoryOnSiw, ReportsALinkThatWentDownAndCameBack) {
  const Lab lab{"default"};
  const Result result = run(lab.on_guest({"sh", "-ec", R"(
    ip link add near type veth peer name far
    ip link set far up
    ip link set near up
    rdma link add siw1 type siw netdev near
    "$0" inventory create "$1"
    ip link set far down
    ip link set far up
    "$0" inventory validate "$1")",
                                          iwarp_command(), lab.share() / "siw1.dat"}));
  EXPECT_EQ(result.exit_code, 1) << result;
  EXPECT_THAT(result.out,
              testing::ContainsRegex("siw1 port 1 +link_downed +[0-9]+ -> [0-9]+, grew by 1\n"));
}

}  // namespace
}  // namespace iwarp::test
