// Flushing, overflow, lifetimes, misuse, options, and what strict mode does not forgive.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <set>

#include "tests/transport/api/raw_peer.hpp"

namespace iwarp::test {
namespace {

using namespace std::chrono_literals;

constexpr Options kStrict{.strict = true};

class Failure : public testing::Test {
 protected:
  Failure() { connect(client, server); }

  Endpoint client;
  Endpoint server;
};

TEST(Flushing, CompletesEachRequestOnceAndInOrderAlsoAfterTheError) {
  Endpoint device;
  const RawPeer silent = RawPeer::initiate(device);
  const auto post_both = [&](std::uint64_t id) {
    device.post({.id = id,
                 .operation = id % 2 == 0 ? Operation::read : Operation::send,
                 .signaled = id % 3 == 0});
    device.post_receive(id);
  };
  for (std::uint64_t id = 0; id < 40; ++id) post_both(id);
  device.connection->disconnect();
  for (std::uint64_t id = 40; id < 50; ++id) post_both(id);

  for (std::uint64_t id = 0; id < 50; ++id) {
    for (const Completion& completion : {device.next_send(), device.next_receive()}) {
      EXPECT_EQ(completion.id, id);
      EXPECT_EQ(completion.status, Status::flushed);
    }
  }
  EXPECT_TRUE(is_empty(device.sends));
  EXPECT_TRUE(is_empty(device.receives));
}

TEST_F(Failure, OfAReadIsBlamedOnThatRead) {
  const RemoteAddress good = server.region.remote();
  client.post({.operation = Operation::read, .remote = good}, 0, 8);
  client.post({.operation = Operation::read, .remote = server.region.remote(8190)}, 0, 8);
  client.post({.operation = Operation::read, .remote = good}, 0, 8);
  EXPECT_EQ(client.next_send().status, Status::success);
  EXPECT_EQ(client.next_send().status, Status::remote_access_error);
  EXPECT_EQ(client.next_send().status, Status::flushed);
  EXPECT_EQ(client.outcome(), Outcome::terminated);
  EXPECT_EQ(server.outcome(), Outcome::terminated);
}

TEST_F(Failure, OfALocalSliceLeavesTheConnectionUpUntilThePeerUsesIt) {
  Slice too_long = client.region.slice(1, 8191);
  ++too_long.length;
  server.post_receive(1, 0, 8192);
  client.post({.signaled = false}, too_long);
  EXPECT_EQ(client.next_send().status, Status::local_protection_error);
  server.post({});
  EXPECT_EQ(server.next_send().status, Status::peer_gone);
  EXPECT_EQ(server.next_receive().status, Status::flushed);
  EXPECT_EQ(client.outcome(), Outcome::closed);
}

TEST_F(Failure, OfAReceiveWithoutWriteAccessLeavesItsMemoryAlone) {
  const MemoryRegion read_only{server.domain, server.memory, {}};
  const Slice room = read_only.slice(0, 8);
  server.queue_pair.post(ReceiveRequest{.local = {&room, 1}});
  client.store(0, pattern(8));
  client.post({}, 0, 8);
  EXPECT_EQ(server.next_receive().status, Status::local_protection_error);
  EXPECT_EQ(server.load(0, 8), Buffer(8));
}

TEST(LocalFailure, WaitsForTheReadsBeforeItAndKeepsAnswering) {
  Endpoint device;
  RawPeer peer = RawPeer::initiate(device);
  device.post({.operation = Operation::read}, 0, 4);
  device.post({}, Slice{.length = 1});
  peer.receive_ulpdu();
  peer.send_fpdu(read_request(1, device.region.remote(), 2));
  EXPECT_EQ(peer.receive_ulpdu(), read_response({0x2000, Stag{0x11223344}}, Buffer(2)));
  peer.send_fpdu(read_response(device.region.remote(), ascii("abcd")));

  EXPECT_EQ(device.next_send().status, Status::success);
  EXPECT_EQ(device.next_send().status, Status::local_protection_error);
  EXPECT_EQ(peer.receive_terminate(), "0/0/00");
}

TEST(Overflow, FailsOnlyTheQueuePairsOfThatQueue) {
  Endpoint client;
  Endpoint server{{}, {.completions = 2}};
  Endpoint other_client;
  Endpoint other_server;
  connect(client, server);
  connect(other_client, other_server);
  for (std::uint64_t id = 0; id < 3; ++id) {
    server.post_receive(id);
    client.post({});
  }
  EXPECT_EQ(server.outcome(), Outcome::terminated);
  EXPECT_EQ(client.outcome(), Outcome::terminated);
  EXPECT_EQ(server.next_receive().id, 0);
  EXPECT_EQ(server.next_receive().id, 1);
  EXPECT_TRUE(is_empty(server.receives));

  other_client.post({.operation = Operation::read});
  EXPECT_EQ(other_client.next_send().status, Status::success);
}

TEST(Overflow, CannotHappenToAQueueAsDeepAsTheSendQueue) {
  Endpoint client{{}, {.completions = 2, .queues = {.sends = 2}}};
  Endpoint server;
  connect(client, server);
  const auto write = [&] { client.post({.operation = Operation::write}); };
  write();
  write();
  EXPECT_EQ(error_of(write), ENOMEM);
  client.next_send();
  EXPECT_EQ(error_of(write), 0);
}

TEST(Lifetimes, EndInAnyOrderWhileMessagesAreUnderWay) {
  std::array<std::size_t, 5> order{};
  std::iota(order.begin(), order.end(), 0);
  do {
    Endpoint doomed{{}, {.memory = kMiB / 4}};
    Endpoint peer{{}, {.memory = kMiB / 4}};
    connect(doomed, peer);
    peer.post_receive(1);
    peer.post({.operation = Operation::read, .remote = doomed.region.remote()}, 0, kMiB / 8);
    doomed.post({.operation = Operation::read, .remote = peer.region.remote(kMiB / 8)}, kMiB / 8,
                kMiB / 8);
    const auto drop = [](auto&... handles) { (void)std::tuple{std::move(handles)...}; };
    const std::array<std::function<void()>, 5> destroy{
        [&] { drop(doomed.device, doomed.domain); }, [&] { drop(doomed.region); },
        [&] { drop(doomed.sends, doomed.receives); }, [&] { drop(doomed.queue_pair); },
        [&] { doomed.connection.reset(); }};
    for (const std::size_t object : order) destroy[object]();
    const Outcome outcome = peer.outcome();
    ASSERT_TRUE(outcome == Outcome::closed || outcome == Outcome::terminated) << outcome;
    ASSERT_EQ(peer.next_receive().status, Status::flushed);
  } while (std::ranges::next_permutation(order).found);
}

TEST(Lifetimes, OfAQueuePairTakeOnlyItsOwnCompletionsAlong) {
  Endpoint client;
  Endpoint server;
  connect(client, server);
  client.post({.id = 7, .operation = Operation::write});
  // Nothing keeps a queue pair of another device from sharing the queue.
  const QueuePair& kept = client.queue_pair;
  EXPECT_NE(QueuePair(ProtectionDomain{Device{Options{}}}, client.sends, client.sends).number(),
            kept.number());
  EXPECT_EQ(client.next_send().id, 7);

  client.connection->disconnect();
  client.post({.operation = Operation::write});
  client.queue_pair = QueuePair{client.domain, client.sends, client.receives};
  EXPECT_TRUE(is_empty(client.sends));
  EXPECT_EQ(server.outcome(), Outcome::closed);
}

TEST(Forgiving, LetsASendWaitForItsReceive) {
  Endpoint client{{}, {.memory = kFillsTheSockets}};
  Endpoint server{{}, {.memory = kFillsTheSockets}};
  connect(client, server);
  client.post({}, 0, kFillsTheSockets);
  EXPECT_FALSE(client.sends.wait(50ms));
  server.post_receive(1, 0, kFillsTheSockets);
  EXPECT_EQ(server.next_receive().length, kFillsTheSockets);
  EXPECT_EQ(client.next_send().status, Status::success);
}

TEST(Forgiving, LetsAResponderSendFirstButStrictHoldsIt) {
  Endpoint strict_client{{.rtr = {}}};
  Endpoint strict_server{kStrict};
  Endpoint client{{.rtr = {}}};
  Endpoint server;
  for (const auto& [initiator, responder] :
       {std::pair{&strict_client, &strict_server}, {&client, &server}}) {
    connect(*initiator, *responder);
    initiator->post_receive(1);
    responder->post({});
  }
  EXPECT_EQ(client.next_receive().status, Status::success);
  EXPECT_TRUE(is_empty(strict_server.sends));
  strict_client.post({.operation = Operation::write});
  EXPECT_EQ(strict_client.next_receive().status, Status::success);
}

TEST(Forgiving, LetsAClientConnectBeforeTheServerListens) {
  // A round proves nothing if the machine stalls for longer than the client keeps trying.
  EXPECT_TRUE(wait_until([] {
    Endpoint client{{.mpa_revision = 1, .timeout = 100ms}};
    Endpoint strict{kStrict};
    const RawListener late;
    auto connecting = start_connecting(client, late.address());
    EXPECT_EQ(outcome_of(start_connecting(strict, late.address())), Outcome::refused);
    connecting.wait_for(20ms);
    late.listen();
    return outcome_of(std::move(connecting)) == Outcome::timed_out;
  }));
}

class Strictness : public testing::TestWithParam<bool> {
 protected:
  static bool strict() { return GetParam(); }

  Endpoint client{{.strict = strict()}};
  Endpoint server;
};

INSTANTIATE_TEST_SUITE_P(, Strictness, testing::Bool(),
                         [](const auto& strict) { return strict.param ? "Strict" : "Forgiving"; });

TEST_P(Strictness, DecidesOnAReadSinkWithoutRemoteWriteAccess) {
  connect(client, server);
  const MemoryRegion sink{client.domain, client.memory, {.local_write = true}};
  client.post({.operation = Operation::read, .remote = server.region.remote()}, sink.slice(0, 8));
  EXPECT_EQ(client.next_send().status, strict() ? Status::local_protection_error : Status::success);
}

TEST_P(Strictness, DecidesOnAReadWithAnOrdOfZero) {
  connect(client, server, {.ird = 0, .ord = 0});
  const SendRequest read{.operation = Operation::read, .remote = server.region.remote()};
  ASSERT_EQ(error_of([&] { client.post(read, 0, 8); }), strict() ? EINVAL : 0);
  if (strict()) return;
  EXPECT_EQ(client.next_send().status, Status::success);
}

TEST_P(Strictness, DecidesOnPostingASendWithImmediateData) {
  connect(client, server);
  server.post_receive(1, 0, 8);
  const SendRequest send{.operation = Operation::send_with_immediate, .immediate = 9};
  ASSERT_EQ(error_of([&] { client.post(send, 0, 8); }), strict() ? EINVAL : 0);
  if (strict()) return;
  const Completion received = server.next_receive();
  EXPECT_EQ(received.immediate, 9);
  EXPECT_EQ(received.length, 8);
}

TEST_P(Strictness, DecidesOnReceivingASendWithImmediateData) {
  connect(client, server);
  client.post_receive(1, 0, 8);
  client.post_receive(2, 0, 8);
  server.post({.operation = Operation::send_with_immediate, .immediate = 9}, 0, 8);
  EXPECT_EQ(client.next_receive().operation,
            strict() ? Operation::receive_after_write : Operation::receive);
}

TEST(Misuse, OfAQueuePairThrowsAndLeavesItUsable) {
  Endpoint client{{}, {.queues = {.receives = 1, .inline_bytes = 8}}};
  Endpoint server;
  EXPECT_EQ(error_of([&] { client.post({}); }), EINVAL);
  connect(client, server);
  const std::array two{client.region.slice(0, 1), client.region.slice(1, 1)};
  EXPECT_EQ(error_of([&] { client.queue_pair.post(SendRequest{.local = two}); }), EINVAL);
  EXPECT_EQ(error_of([&] { client.queue_pair.post(ReceiveRequest{.local = two}); }), EINVAL);
  EXPECT_EQ(error_of([&] { client.post({.inlined = true}, 0, 9); }), EINVAL);
  EXPECT_EQ(error_of([&] { client.post({.operation = Operation::receive}); }), EINVAL);
  EXPECT_EQ(error_of([&] { client.post({}, Slice{.length = 0x80000001}); }), EINVAL);
  client.post_receive(1);
  EXPECT_EQ(error_of([&] { client.post_receive(2); }), ENOMEM);

  client.post({.id = 3, .operation = Operation::read});
  EXPECT_EQ(client.next_send().id, 3);
}

TEST(Misuse, OfSizesThrows) {
  const Endpoint end;
  for (const QueueSizes& sizes : {QueueSizes{.sends = 32769},
                                  {.receives = 32769},
                                  {.send_slices = 17},
                                  {.receive_slices = 17},
                                  {.inline_bytes = 513}}) {
    EXPECT_EQ(error_of([&] { const QueuePair bad{end.domain, end.sends, end.sends, sizes}; }),
              EINVAL);
  }
  EXPECT_EQ(error_of([&] { const CompletionQueue bad{end.device, 0}; }), EINVAL);
  EXPECT_THROW(end.region.slice(8192, 1), std::out_of_range);
  EXPECT_THROW(end.region.slice(1, SIZE_MAX), std::out_of_range);
  EXPECT_THROW(end.region.remote(8193), std::out_of_range);
}

TEST(Misuse, OfMemoryIsRefusedAtRegistration) {
  Endpoint end;
  const auto error_for = [&](MutableBytes memory, Access access) {
    return error_of([&] { const MemoryRegion region{end.domain, memory, access}; });
  };
  EXPECT_EQ(error_for(end.memory, {.remote_write = true}), EINVAL);
  EXPECT_EQ(error_for({reinterpret_cast<std::byte*>(4096), 8}, {}), EFAULT);
}

TEST(Stags, AreSpreadOverAllBits) {
  const Endpoint end;
  std::set<std::uint32_t> stags;
  std::array<int, 32> ones{};
  for (int i = 0; i < 1000; ++i) {
    const auto stag = static_cast<std::uint32_t>(MemoryRegion{end.domain, {}, {}}.remote().stag);
    stags.insert(stag);
    for (std::size_t bit = 0; bit < ones.size(); ++bit)
      ones[bit] += static_cast<int>(stag >> bit & 1);
  }
  EXPECT_GT(stags.size(), 990);
  // Twelve standard deviations.
  for (const int count : ones) EXPECT_NEAR(count, 500, 190);
}

Options options_with(const char* variable, const char* value) {
  const auto unset = [](const char* name) { ::unsetenv(name); };
  const std::unique_ptr<const char, decltype(unset)> set{variable};
  ::setenv(variable, value, 1);
  return Options::from_environment();
}

TEST(OptionVariables, SetTheirFields) {
  EXPECT_TRUE(options_with("IWARP_STRICT", "1").strict);
  EXPECT_FALSE(options_with("IWARP_STRICT", "").strict);
  EXPECT_FALSE(options_with("IWARP_CRC", "off").crc);
  EXPECT_TRUE(options_with("IWARP_MARKERS", "yes").markers);
  EXPECT_EQ(options_with("IWARP_MPA_REVISION", "1").mpa_revision, 1);
  EXPECT_EQ(options_with("IWARP_RTR", "read,send").rtr, (RtrTypes{.send = true, .read = true}));
  EXPECT_FALSE(options_with("IWARP_RTR", "none").rtr.any());
  EXPECT_EQ(options_with("IWARP_TIMEOUT_MS", "250").timeout, 250ms);
  EXPECT_EQ(options_with("IWARP_GID_ADDRESS", "127.0.0.2").gid_address,
            Address::parse("127.0.0.2:0"));
}

TEST(OptionVariables, AreNamedWhenWrong) {
  for (const auto& [variable, value] : {std::pair{"IWARP_STRICT", "2"},
                                        {"IWARP_MPA_REVISION", "3"},
                                        {"IWARP_RTR", "write,"},
                                        {"IWARP_RTR", "none,read"},
                                        {"IWARP_TIMEOUT_MS", "0"},
                                        {"IWARP_TIMEOUT_MS", "5s"},
                                        {"IWARP_TIMEOUT_MS", "99999999999"},
                                        {"IWARP_GID_ADDRESS", "0.0.0.0"}}) {
    const std::string setting = std::string{variable} + "=" + value;
    try {
      options_with(variable, value);
      ADD_FAILURE() << setting << " was taken";
    } catch (const std::invalid_argument& error) {
      EXPECT_TRUE(std::string{error.what()}.starts_with(setting + ": expected ")) << error.what();
    }
  }
}

TEST(OptionFields, AreCheckedByTheDevice) {
  EXPECT_THROW(Device{{.mpa_revision = 0}}, std::invalid_argument);
  EXPECT_THROW(Device{{.timeout = 0ms}}, std::invalid_argument);
  EXPECT_THROW(Device{{.gid_address = {}}}, std::invalid_argument);
}

}  // namespace
}  // namespace iwarp::test
