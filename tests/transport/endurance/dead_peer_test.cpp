// A host that vanishes without a FIN is noticed. One that only does not read is left alone.
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sched.h>

#include "tests/support/files.hpp"
#include "tests/support/network_namespace.hpp"
#include "tests/transport/endurance/peer_process.hpp"
#include "tests/transport/link/own_network.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::test {
namespace {

using namespace std::chrono_literals;
using testing::ContainsRegex;
using testing::HasSubstr;

class FarHost {
 public:
  static constexpr const char* kNear = "192.0.2.1:0";
  static constexpr const char* kFar = "192.0.2.2:0";

  FarHost() {
    ip("link add eth0 type veth peer name eth0 netns " + std::to_string(host_.pid()) +
       "\naddress add 192.0.2.1/24 dev eth0\nlink set eth0 up");
    host_.ip("address add 192.0.2.2/24 dev eth0\nlink set eth0 up\n");
  }
  FarHost(const FarHost&) = delete;
  FarHost& operator=(const FarHost&) = delete;
  ~FarHost() { run({{"ip", "link", "delete", "eth0"}}); }

  // The sockets that `action` makes are that host's.
  template <typename Action>
  auto start(Action action) const {
    return std::async(std::launch::async, [action, pid = host_.pid()] {
      const std::string path = "/proc/" + std::to_string(pid) + "/ns/net";
      checked(setns(Descriptor{open(path.c_str(), O_RDONLY | O_CLOEXEC)}.get(), 0), "setns");
      return action();
    });
  }
  Listener listen(const Device& device) const {
    return start([&] { return Listener{device, Address::parse(kFar)}; }).get();
  }
  // It drops every packet from now on, and sends none.
  void vanish() const { host_.ip("address flush dev eth0\n"); }

 private:
  NetworkNamespace host_;
};

struct Ends {
  explicit Ends(Handshake handshake)
      : near{{.handshake = handshake, .silence = 1s}, {.memory = kFillsTheSockets}} {}

  void connect_to(const FarHost& host) {
    Listener listener = host.listen(far.device);
    auto connecting = start_connecting(near, listener.local());
    far.connection = next_request(listener).accept(far.queue_pair);
    connecting.get();
  }
  void accept_from(const FarHost& host) {
    Listener listener{near.device, Address::parse(FarHost::kNear)};
    auto connecting =
        host.start([&] { far.connection = Connection::connect(far.queue_pair, listener.local()); });
    near.connection = next_request(listener).accept(near.queue_pair);
    connecting.get();
  }

  Endpoint near;
  Endpoint far{{}, {.memory = kFillsTheSockets}};
};

class DeadPeer : public testing::TestWithParam<Handshake> {};

INSTANTIATE_TEST_SUITE_P(, DeadPeer, testing::Values(Handshake::kernel, Handshake::segment),
                         [](const auto& link) {
                           return link.param == Handshake::kernel ? "kernel" : "segment";
                         });

TEST_P(DeadPeer, IsNoticedAndALiveOneThatIsSilentForLongerIsNot) {
  Ends live_idle{GetParam()};
  Ends live_unread{GetParam()};
  for (Ends* ends : {&live_idle, &live_unread}) connect(ends->near, ends->far);
  live_unread.near.post({}, 0, kFillsTheSockets);

  const FarHost host;
  Ends idle_initiator{GetParam()};
  Ends idle_responder{GetParam()};
  Ends sending{GetParam()};
  Ends unread{GetParam()};
  Ends not_reading{GetParam()};
  for (Ends* ends : {&idle_initiator, &unread, &not_reading}) ends->connect_to(host);
  for (Ends* ends : {&idle_responder, &sending}) ends->accept_from(host);
  for (Ends* ends : {&idle_initiator, &idle_responder}) ends->near.post_receive(1);
  unread.near.post({}, 0, kFillsTheSockets);
  not_reading.far.post({}, 0, kFillsTheSockets);
  host.vanish();
  sending.near.post({}, 0, kFillsTheSockets);

  for (Ends* ends : {&idle_initiator, &idle_responder, &sending, &unread, &not_reading})
    EXPECT_EQ(ends->near.outcome(), Outcome::timed_out);
  for (Ends* ends : {&idle_initiator, &idle_responder})
    EXPECT_EQ(ends->near.next_receive().status, Status::flushed);
  for (Ends* ends : {&sending, &unread}) EXPECT_EQ(ends->near.next_send().status, Status::flushed);

  for (Ends* ends : {&live_idle, &live_unread})
    EXPECT_EQ(ends->near.connection->wait_until_ended(1s), Outcome::open);
  live_unread.far.post_receive(1, 0, kFillsTheSockets);
  EXPECT_EQ(live_unread.far.next_receive().length, kFillsTheSockets);
}

TEST(DeadPeersTrace, SaysWhatHappened) {
  const FarHost host;
  Endpoint far;
  const Listener engine_starts_here{far.device, Address::parse(kIpv4)};
  Listener listener = host.listen(far.device);
  const TemporaryDirectory trace;
  Process near{
      {Arguments{iwarp_command(), "run", "--trace", trace.path(), "--silence-ms", "1000", "--"} +
       peer_program({"connect", listener.local().to_string()})}};
  far.connection = next_request(listener).accept(far.queue_pair);
  host.vanish();
  EXPECT_EQ(near.wait().out, "timed_out");

  EXPECT_THAT(run({{"babeltrace2", trace.path()}}).out,
              ContainsRegex("OFFLOADED[^\n]*TCP gave up on the peer"));
  const Result explained = run({{iwarp_command(), "explain", "--json", trace.path()}});
  EXPECT_EQ(explained.exit_code, 1);
  EXPECT_THAT(explained.out, HasSubstr("\"peer_silent\""));
  EXPECT_THAT(explained.out, HasSubstr("vanished without closing"));
}

}  // namespace
}  // namespace iwarp::test
