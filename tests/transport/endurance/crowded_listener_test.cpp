// Good clients are served whoever else calls, and however few descriptors there are.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <deque>

#include "tests/transport/api/raw_peer.hpp"
#include "tests/transport/endurance/peer_process.hpp"

namespace iwarp::test {
namespace {

using namespace std::chrono_literals;

class DescriptorLimit {
 public:
  explicit DescriptorLimit(rlim_t wanted) {
    checked(getrlimit(RLIMIT_NOFILE, &before_), "getrlimit");
    const rlimit limit{wanted, before_.rlim_max};
    checked(setrlimit(RLIMIT_NOFILE, &limit), "setrlimit");
  }
  DescriptorLimit(const DescriptorLimit&) = delete;
  DescriptorLimit& operator=(const DescriptorLimit&) = delete;
  ~DescriptorLimit() { setrlimit(RLIMIT_NOFILE, &before_); }

 private:
  rlimit before_{};
};

class CrowdedListener : public testing::TestWithParam<const char*> {
 protected:
  // No intruder ever times out, so only pushing them out can make room.
  static void expect_service(const std::string& descriptors, const Arguments& spare = {}) {
    const Process server{
        {Arguments{"prlimit", "--nofile=" + descriptors} + peer_program({"serve", kIpv4}) + spare,
         {{"IWARP_HANDSHAKE", GetParam()}, {"IWARP_TIMEOUT_MS", "600000"}}}};
    const Address address = address_of(server);
    const DescriptorLimit room{4096};
    std::deque<RawPeer> intruders;
    for (int count = 1; count <= 5000; ++count) {
      const RawPeer& intruder = intruders.emplace_back(RawPeer::connect_to(address));
      if (count % 4 == 1) intruder.send(ascii("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"));
      if (count % 4 == 2) intruder.send(mpa_request("50020100"));  // the private data never comes
      if (intruders.size() > 3000) {
        ASSERT_EQ(intruders.front().receive_end(), ECONNRESET) << count;
        intruders.pop_front();
      }
      if (count % 250 != 0) continue;
      Endpoint client{{.timeout = kPatience}};
      ASSERT_NO_THROW(visit(client, address)) << "after " << count << ": " << server.err();
    }
  }
};

INSTANTIATE_TEST_SUITE_P(, CrowdedListener, testing::Values("kernel", "segment"),
                         [](const auto& link) { return link.param; });

TEST_P(CrowdedListener, ServesThroughFiveThousandIntruders) { expect_service("4096"); }

TEST_P(CrowdedListener, LeavesTheProgramSomeOfFewDescriptors) { expect_service("64"); }

TEST_P(CrowdedListener, ServesWhenTheProgramHasTakenAllButThree) { expect_service("64", {"3"}); }

TEST(ListenerWithoutDescriptors, TakesTheWaitingPeerOnceOneIsFree) {
  const Device device;
  Listener listener{device, Address::parse(kIpv4)};
  const DescriptorLimit few{256};
  std::vector<Descriptor> taken;
  while (Descriptor fd{dup(STDERR_FILENO)}) taken.push_back(std::move(fd));
  taken.pop_back();
  const RawPeer peer = RawPeer::connect_to(listener.local());
  peer.send(mpa_request(kWriteRtrMpaParameters));
  EXPECT_FALSE(listener.next_request(200ms));
  taken.clear();
  EXPECT_TRUE(listener.next_request(kPatience));
}

}  // namespace
}  // namespace iwarp::test
