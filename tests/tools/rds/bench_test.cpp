// The helper behind the RDS rows of iwarp bench, with no claim about how fast it is.
#include "tests/support/ports.hpp"
#include "tests/tools/helpers.hpp"
#include "tests/tools/rds/commands.hpp"

namespace iwarp::test {
namespace {

TEST(RdsBench, BothEndsFinishAndTheClientPrintsItsReading) {
  for (const auto& [work, reading] :
       {std::pair{"rds-ping-pong", "median"}, std::pair{"rds-stream", "bandwidth"}}) {
    const std::string port = std::to_string(free_port());
    const Arguments helper =
        iwarp_run({}) + Arguments{build_directory() / "libexec/iwarp-bench-rds", work};
    Process server{{helper + Arguments{"server", port, "200"}}};
    const Result client = run({helper + Arguments{"client", port, "200"}});
    EXPECT_TRUE(client.succeeded()) << client;
    EXPECT_THAT(client.out, testing::MatchesRegex(reading + std::string{" [0-9.]+\n"}));
    EXPECT_TRUE(server.wait().succeeded()) << server.err();
  }
}

}  // namespace
}  // namespace iwarp::test
