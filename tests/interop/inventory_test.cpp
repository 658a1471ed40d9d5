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
  EXPECT_THAT(read_file(file), testing::HasSubstr("#iwarp: link_downed"));

  ASSERT_TRUE(run(lab.on_guest({"ip", "link", "set", "eth0", "down"})).succeeded());
  Result down;
  ASSERT_TRUE(wait_until([&] { return !(down = inventory("validate")).succeeded(); }));
  EXPECT_EQ(down.exit_code, 1) << down;
  EXPECT_THAT(down.out,
              testing::ContainsRegex("^changed  siw0 port 1  port_state +ACTIVE -> DOWN"));
}

}  // namespace
}  // namespace iwarp::test
