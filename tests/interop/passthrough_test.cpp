// iwarp trace inside the guest, on the kernel's siw0.
#include <gmock/gmock.h>

#include <sstream>

#include "tests/interop/lab.hpp"
#include "tests/support/files.hpp"

namespace iwarp::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr std::chrono::minutes kLimit{3};

class TracerOnSiw : public testing::Test {
 protected:
  // LTTng's daemon does not run as root.
  void SetUp() override {
    ASSERT_TRUE(run(lab.on_guest({"chmod", "1777", "/dev/shm"})).succeeded());
  }

  Command traced_rping(const char* role) const {
    return lab.on_guest({iwarp_command(), "trace", "--output", trace, "--", "rping", role, "-a",
                         kIpv4.guest, "-p", "7174", "-C", "3", "-V"});
  }

  // The guest's trace, read on the host.
  std::string events() const { return run({{"babeltrace2", trace}}).out; }

  Lab lab{"default"};
  std::filesystem::path trace = lab.share() / "trace";
};

TEST_F(TracerOnSiw, RecordsRping) {
  Process server{traced_rping("-s")};
  ASSERT_TRUE(lab.wait_until_guest_listens(7174)) << server.err();
  const Result client = run(traced_rping("-c"), kLimit);
  ASSERT_TRUE(succeeded_on_guest(client)) << client;
  const Result served = server.wait(kLimit);
  ASSERT_TRUE(succeeded_on_guest(served)) << served;

  const std::string text = events();
  Arguments lines;
  std::istringstream stream{text};
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  for (const std::string line : {
           R"(device: .*name = "siw0", change = "opened")",
           R"(wait_begin: .*remote = "192.0.2.2:7174", call = "rdma_connect")",
           R"(cm_call: .*call = "rdma_accept", error = 0)",
           R"(cm_event: .*local = "192.0.2.2:7174".*"RDMA_CM_EVENT_CONNECT_REQUEST")",
           R"(cm_event: .*remote = "192.0.2.2:7174".*"RDMA_CM_EVENT_ESTABLISHED")",
           R"(ack: .*"RDMA_CM_EVENT_ESTABLISHED")",
           R"(qp_state: .*local = "192.0.2.2:7174".*"IBV_QPS_INIT")",
       }) {
    EXPECT_THAT(lines, testing::Contains(ContainsRegex("iwarp_rdma:" + line)));
  }
  EXPECT_THAT(text, Not(HasSubstr("iwarp_cm:")));

  const Result story = run({{iwarp_command(), "explain", trace}});
  EXPECT_THAT(story.out, AllOf(HasSubstr("-> 192.0.2.2:7174"), HasSubstr("rdma_accept"),
                               HasSubstr("#1 closed")));

  // The server has gone, and siw fails the call itself, after which rping would hang.
  const Result late = run(lab.on_guest({iwarp_command(), "trace", "--output", trace, "--",
                                        "rdma_client", "-s", kIpv4.guest, "-p", "7174"}),
                          kLimit);
  ASSERT_GT(late.exit_code, 0) << late;
  EXPECT_THAT(run({{iwarp_command(), "explain", trace}}).out,
              HasSubstr("had stopped listening there"));
}

TEST_F(TracerOnSiw, RecordsTheRemovalOfTheDevice) {
  Process server{traced_rping("-s")};
  ASSERT_TRUE(lab.wait_until_guest_listens(7174)) << server.err();
  const Result removal = run(lab.on_guest({"rdma", "link", "delete", "siw0"}), kLimit);
  ASSERT_TRUE(removal.succeeded()) << removal;
  ASSERT_FALSE(server.wait(kLimit).timed_out);
  EXPECT_THAT(events(), AllOf(HasSubstr("RDMA_CM_EVENT_DEVICE_REMOVAL"),
                              HasSubstr(R"(name = "siw0", change = "removed")")));
  EXPECT_THAT(run({{iwarp_command(), "explain", trace}}).out, HasSubstr("device_removed"));
}

}  // namespace
}  // namespace iwarp::test
