// What the kernel link does with its socket, which the public API does not show.

#include "transport/link/link.hpp"

#include <gtest/gtest.h>

#include "tests/support/ports.hpp"
#include "tests/support/wait.hpp"

namespace iwarp::link {
namespace {

class IdleOwner final : public Link::Owner {
  void watch(int /*fd*/) override {}
  std::unique_ptr<Line> open_line() override { return nullptr; }
  void connected() override {}
  void start_stream(ByteStream& /*stream*/, const cm::MpaParameters& /*terms*/) override {}
  void stop_stream() override {}
  std::function<void()> waker() override {
    return [] {};
  }
  void report(cm::IwEvent /*event*/) override {}
};

TEST(KernelLink, KeepsItsPortWhileItWaitsToConnectAgain) {
  const Socket not_listening = Socket::bound_to(Address::parse("127.0.0.1:0"));
  const Address remote = not_listening.local();
  IdleOwner owner;
  Link link{
      owner, {.cm = {.refusal_grace = test::kPatience}}, Socket::bound_towards(remote), remote};
  ASSERT_TRUE(link.connect({}, {}));
  ASSERT_TRUE(test::wait_until([&] {
    link.advance();
    return link.node().state() == cm::State::inited;
  }));
  EXPECT_THROW(Socket::bound_to(link.trace_id().local), std::system_error);
}

TEST(Socket, OwnsItsPortBeforeItListens) {
  const Address address = Address::parse("127.0.0.1:" + std::to_string(test::free_port()));
  const Socket first = Socket::bound_to(address);
  EXPECT_THROW(Socket::bound_to(address), std::system_error);
}

TEST(Socket, SharesItsPortIfAsked) {
  const Socket first = Socket::bound_to(Address::parse("127.0.0.1:0"), {.shared_port = true});
  EXPECT_EQ(Socket::bound_to(first.local(), {.shared_port = true}).local(), first.local());
}

TEST(Socket, SeesTheIpv4PeersOfAnIpv6SocketAsIpv4) {
  const sockaddr_in6 mapped = to_sockaddr(Address::parse("[::ffff:192.0.2.1]:7174"));
  EXPECT_EQ(from_sockaddr(mapped).to_string(), "192.0.2.1:7174");
}

}  // namespace
}  // namespace iwarp::link
