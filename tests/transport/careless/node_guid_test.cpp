// The node GUID on hosts that are made of namespaces.
#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace iwarp::test {
namespace {

// Without an id the host has no such file.
std::string devices_on(const std::string& name, const std::string& machine_id) {
  const char* script = R"(mount -t tmpfs none /etc
      [ -z "$2" ] || echo "$2" >/etc/machine-id
      hostname "$1"
      exec "$0" run -- ibv_devices)";
  const Result result = run({{"unshare", "--map-root-user", "--uts", "--mount", "sh", "-ec", script,
                              iwarp_command(), name, machine_id}});
  EXPECT_TRUE(result.succeeded()) << result;
  return result.out;
}

// The value is fixed, since inventories record it.
TEST(NodeGuid, FollowsFromTheMachineIdAndTheName) {
  const std::string id = "0123456789abcdef0123456789abcdef";
  const std::string devices = devices_on("alpha", id);
  EXPECT_THAT(devices, testing::HasSubstr("026977f17204d661"));
  EXPECT_NE(devices_on("bravo", id), devices);
  EXPECT_NE(devices_on("alpha", "f" + id.substr(1)), devices);
  EXPECT_NE(devices_on("alpha", ""), devices_on("bravo", ""));
}

}  // namespace
}  // namespace iwarp::test
