// Every kind of message between two devices, under each way of setting up the stream.

#include <gtest/gtest.h>

#include <array>
#include <atomic>

#include "tests/transport/api/endpoint.hpp"

namespace iwarp::test {
namespace {

struct Variant {
  const char* name;
  Options client;
  Options server;
  const char* address = kIpv4;
};

const auto kVariants = std::to_array<Variant>({
    {"Default"},
    {"NoSharedMemory", {.shared_memory = false}, {}},
    {"Ipv6", {}, {}, kIpv6},
    {"NoCrc", {.crc = false, .shared_memory = false}, {.crc = false}},
    {"CrcForTheServerOnly", {.crc = false, .shared_memory = false}, {}},
    {"MarkersAndSharedMemory", {.markers = true}, {.markers = true}},
    {"MarkersToTheClient", {.markers = true, .shared_memory = false}, {}},
    {"MarkersToTheServer", {}, {.markers = true, .shared_memory = false}},
    {"SendRtr", {.rtr = {.send = true}}, {}},
    {"ReadRtr", {.rtr = {.read = true}}, {}},
    {"NoRtr", {.rtr = {}}, {}},
    {"Strict", {.strict = true}, {.strict = true}},
    {"StrictWithMarkers", {.strict = true, .markers = true}, {.strict = true, .markers = true}},
    {"Roce", {.device = DeviceKind::roce}, {.device = DeviceKind::roce}},
    {"RoceIpv6", {.device = DeviceKind::roce}, {.device = DeviceKind::roce}, kIpv6},
    {"Revision1", {.mpa_revision = 1}, {}},
    {"FallbackToRevision1", {}, {.mpa_revision = 1}},
});

class Transfer : public testing::TestWithParam<Variant> {
 protected:
  void open(const Shape& shape = {}, const ConnectParameters& parameters = {}) {
    client.emplace(GetParam().client, shape);
    server.emplace(GetParam().server, shape);
    connect(*client, *server, parameters, GetParam().address);
  }

  std::optional<Endpoint> client;
  std::optional<Endpoint> server;
};

INSTANTIATE_TEST_SUITE_P(, Transfer, testing::ValuesIn(kVariants),
                         [](const auto& variant) { return variant.param.name; });

TEST_P(Transfer, CarriesAllFourSends) {
  open();
  for (std::uint64_t kind = 0; kind < 4; ++kind) {
    const bool solicited = (kind & 1) != 0;
    const bool invalidates = (kind & 2) != 0;
    const MemoryRegion lent{server->domain, server->memory, {.remote_invalidate = true}};
    client->store(0, pattern(100 + kind));
    server->post_receive(10 + kind, 200 * kind, 200);
    client->post({.id = kind,
                  .operation = invalidates ? Operation::send_with_invalidate : Operation::send,
                  .remote = lent.remote(),
                  .solicited = solicited},
                 0, 100 + kind);

    const Completion sent = client->next_send();
    EXPECT_EQ(sent.id, kind);
    EXPECT_EQ(sent.status, Status::success);
    const Completion received = server->next_receive();
    EXPECT_EQ(received.id, 10 + kind);
    EXPECT_EQ(received.status, Status::success);
    EXPECT_EQ(received.operation, Operation::receive);
    EXPECT_EQ(received.queue_pair, server->queue_pair.number());
    EXPECT_EQ(received.solicited, solicited);
    EXPECT_EQ(received.invalidated, invalidates ? lent.remote().stag : Stag{});
    EXPECT_FALSE(received.immediate);
    EXPECT_EQ(server->load(200 * kind, received.length), pattern(100 + kind));
  }
}

TEST_P(Transfer, MovesEverySizeAroundTheBoundaries) {
  constexpr std::size_t kLargest = 3 * kMiB + 1;
  open({.memory = 2 * kLargest + 2});
  const Buffer source = pattern(kLargest);
  client->store(0, source);
  const auto sizes = std::to_array<std::size_t>(
      {0, 1, 2, 3, 4, 488, 489, 1023, 1024, 64'750, 64'751, 64'754, 64'755, kLargest});
  for (const std::size_t size : sizes) {
    SCOPED_TRACE(size);
    const auto arrived_at = [&](Endpoint& end, std::size_t offset) {
      std::byte* place = end.memory.data() + offset;
      const bool exact = std::memcmp(place, source.data(), size) == 0 && place[size] == std::byte{};
      std::memset(place, 0, size);
      return exact;
    };
    server->post_receive(1, 0, size);
    client->post({.operation = Operation::write, .remote = server->region.remote(kLargest + 1)}, 0,
                 size);
    client->post({.operation = Operation::send}, 0, size);
    client->post({.operation = Operation::read, .remote = server->region.remote()}, kLargest + 1,
                 size);
    for (const Operation operation : {Operation::write, Operation::send, Operation::read}) {
      const Completion completion = client->next_send();
      ASSERT_EQ(completion.status, Status::success);
      EXPECT_EQ(completion.operation, operation);
      EXPECT_EQ(completion.length, size);
    }
    EXPECT_EQ(server->next_receive().length, size);
    EXPECT_TRUE(arrived_at(*server, 0));
    EXPECT_TRUE(arrived_at(*server, kLargest + 1));
    EXPECT_TRUE(arrived_at(*client, kLargest + 1));
  }
}

TEST_P(Transfer, CarriesImmediateDataAndAtomics) {
  open();
  const RemoteAddress word = server->region.remote(64);
  client->store(0, pattern(30));
  server->post_receive(5);
  client->post({.operation = Operation::write_with_immediate,
                .remote = server->region.remote(),
                .immediate = 0xFEEDF00D,
                .signaled = false,
                .solicited = true},
               0, 30);
  const Completion received = server->next_receive();
  EXPECT_EQ(received.operation, Operation::receive_after_write);
  EXPECT_EQ(received.immediate, 0xFEEDF00D);
  EXPECT_TRUE(received.solicited);
  EXPECT_EQ(server->load(0, received.length), pattern(30));

  const auto value_before = [&](const SendRequest& atomic) {
    client->post(atomic, 0, 8);
    EXPECT_EQ(client->next_send().status, Status::success);
    std::uint64_t value = 0;
    std::memcpy(&value, client->memory.data(), sizeof value);
    return value;
  };
  using enum Operation;
  if (GetParam().client.strict && GetParam().client.device == DeviceKind::iwarp) {
    EXPECT_THROW(client->post({.operation = fetch_add, .remote = word}, 0, 8), std::system_error);
    return;
  }
  EXPECT_EQ(value_before({.operation = fetch_add, .remote = word, .operand = 41}), 0);
  EXPECT_EQ(value_before({.operation = compare_swap, .remote = word, .operand = 7}), 41);
  EXPECT_EQ(value_before({.operation = compare_swap, .remote = word, .operand = 9, .compare = 41}),
            41);
  EXPECT_EQ(value_before({.operation = fetch_add, .remote = word}), 9);
}

TEST_P(Transfer, HoldsBackReadsBeyondTheOrd) {
  open({}, {.ird = 2, .ord = 2});
  server->store(0, pattern(4000));
  for (std::uint64_t id = 0; id < 200; ++id) {
    client->post({.id = id, .operation = Operation::read, .remote = server->region.remote(20 * id)},
                 20 * id, 20);
  }
  for (std::uint64_t id = 0; id < 200; ++id) {
    const Completion completion = client->next_send();
    ASSERT_EQ(completion.status, Status::success);
    ASSERT_EQ(completion.id, id);
  }
  EXPECT_EQ(client->load(0, 4000), pattern(4000));
}

TEST_P(Transfer, RunsBothWaysAtOnceWithFullSockets) {
  constexpr std::size_t kSize = 6 * kMiB;
  open({.memory = 3 * kSize});
  const Buffer source = pattern(kSize);
  const std::array ends{std::pair{&*client, &*server}, std::pair{&*server, &*client}};
  for (const auto& [own, other] : ends) own->store(0, source);
  for (const auto& [own, other] : ends) {
    own->post({.operation = Operation::write, .remote = other->region.remote(kSize)}, 0, kSize);
    own->post({.operation = Operation::read, .remote = other->region.remote()}, 2 * kSize, kSize);
  }
  for (const auto& [own, other] : ends) {
    EXPECT_EQ(own->next_send().status, Status::success);
    EXPECT_EQ(own->next_send().status, Status::success);
    EXPECT_EQ(std::memcmp(other->memory.data() + kSize, source.data(), kSize), 0);
    EXPECT_EQ(std::memcmp(own->memory.data() + 2 * kSize, source.data(), kSize), 0);
  }
}

TEST_P(Transfer, ClosesInOrderBehindTheLastMessage) {
  open();
  server->post_receive(1, 0, 8);
  server->post_receive(2, 0, 8);
  client->post({}, 0, 8);
  EXPECT_EQ(client->next_send().status, Status::success);
  client->connection->disconnect();
  EXPECT_EQ(server->next_receive().status, Status::success);
  EXPECT_EQ(server->next_receive().status, Status::flushed);
  EXPECT_EQ(client->outcome(), Outcome::closed);
  EXPECT_EQ(server->outcome(), Outcome::closed);
}

class Requests : public testing::Test {
 protected:
  Requests() { connect(client, server); }

  Endpoint client{{}, {.memory = kMiB}};
  Endpoint server{{}, {.memory = kMiB}};
};

TEST_F(Requests, GatherAndScatter) {
  const Buffer whole = pattern(200'000);
  const Bytes view = whole;
  client.store(500'000, view.first(7));
  client.store(0, view.subspan(7, 100'000));
  client.store(200'000, view.subspan(100'007));
  const std::array gather{client.region.slice(500'000, 7), client.region.slice(9, 0),
                          client.region.slice(0, 100'000), client.region.slice(200'000, 99'993)};
  const std::array scatter{server.region.slice(300'000, 70'000), server.region.slice(0, 140'000)};
  server.queue_pair.post(ReceiveRequest{.local = scatter});
  client.queue_pair.post(SendRequest{.local = gather, .signaled = false});
  EXPECT_EQ(server.next_receive().length, whole.size());
  EXPECT_TRUE(join(server.load(300'000, 70'000), server.load(0, 130'000)) == whole);

  const std::array sinks{client.region.slice(900'000, 3), client.region.slice(700'000, 69'997)};
  client.queue_pair.post(SendRequest{
      .operation = Operation::read, .local = sinks, .remote = server.region.remote(300'000)});
  EXPECT_EQ(client.next_send().status, Status::success);
  EXPECT_TRUE(join(client.load(900'000, 3), client.load(700'000, 69'997)) == pattern(70'000));
}

TEST_F(Requests, NeedNoSlicesToBeEmpty) {
  server.queue_pair.post(ReceiveRequest{});
  for (const Operation operation : {Operation::write, Operation::read, Operation::send}) {
    client.queue_pair.post(SendRequest{.operation = operation});
    EXPECT_EQ(client.next_send().status, Status::success);
  }
  EXPECT_EQ(server.next_receive().status, Status::success);
}

TEST_F(Requests, CopyInlineBytesWhilePosting) {
  Buffer unregistered = pattern(64);
  server.post_receive(1, 0, 64);
  // Behind a Read and a fence, it cannot leave before post() returns.
  client.post({.operation = Operation::read, .remote = server.region.remote(64)}, 0, kMiB - 64);
  client.post({.fenced = true, .inlined = true},
              {.address = reinterpret_cast<std::uintptr_t>(unregistered.data()), .length = 64});
  std::ranges::fill(unregistered, std::byte{});
  EXPECT_EQ(server.load(0, server.next_receive().length), pattern(64));
}

TEST_F(Requests, CompleteSilentlyUnlessSignaled) {
  for (std::uint64_t id = 1; id <= 100; ++id) {
    const Operation operation = id % 3 == 0 ? Operation::read : Operation::write;
    client.post(
        {.id = id, .operation = operation, .remote = server.region.remote(), .signaled = id == 100},
        0, 16);
  }
  EXPECT_EQ(client.next_send().id, 100);
  EXPECT_TRUE(is_empty(client.sends));
}

TEST_F(Requests, WaitBehindAFenceForEarlierReads) {
  constexpr std::size_t kSize = kMiB - 8;
  server.store(0, pattern(kSize));
  client.post({.operation = Operation::read, .remote = server.region.remote()}, 0, kSize);
  client.post(
      {.operation = Operation::write, .remote = server.region.remote(kSize - 8), .fenced = true},
      kSize, 8);
  EXPECT_EQ(client.next_send().operation, Operation::read);
  EXPECT_EQ(client.next_send().operation, Operation::write);
  EXPECT_TRUE(client.load(0, kSize) == pattern(kSize));
}

TEST_F(Requests, AreServedWhileNobodyCallsTheDevice) {
  const auto shows = [](Endpoint& end, std::size_t offset) {
    return wait_until([&] { return std::atomic_ref{end.memory[offset]}.load() == std::byte{1}; });
  };
  // A thread that spun and then stopped must not leave the work undone.
  for (int poll = 0; poll < 100; ++poll) ASSERT_TRUE(is_empty(server.receives));
  client.store(0, pattern(1));
  client.post({.operation = Operation::write, .remote = server.region.remote(5)}, 0, 1);
  EXPECT_TRUE(shows(server, 5));
  client.post({.operation = Operation::read, .remote = server.region.remote(5)}, 9, 1);
  EXPECT_TRUE(shows(client, 9));
}

TEST_F(Requests, MayComeFromSeveralThreads) {
  constexpr std::uint64_t kThreads = 4;
  constexpr std::uint64_t kEach = 500;
  std::array<std::future<void>, kThreads> threads;
  for (auto& thread : threads) {
    thread = std::async(std::launch::async, [this] {
      for (std::uint64_t i = 0; i < kEach; ++i) {
        client.post(
            {.operation = Operation::fetch_add, .remote = server.region.remote(), .operand = 1}, 0,
            8);
        EXPECT_EQ(client.next_send().status, Status::success);
      }
    });
  }
  for (auto& thread : threads) thread.get();
  const std::uint64_t total = kThreads * kEach;
  EXPECT_EQ(server.load(0, 8), copy_of(std::as_bytes(std::span{&total, 1})));
}

}  // namespace
}  // namespace iwarp::test
