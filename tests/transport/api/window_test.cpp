// Memory windows, and remote addresses as bytes.

#include <gtest/gtest.h>

#include "tests/transport/api/endpoint.hpp"

namespace iwarp::test {
namespace {

class Windows : public testing::Test {
 protected:
  Windows() { connect(client, server); }

  static Status access(Endpoint& from, Operation operation, const RemoteAddress& place,
                       std::size_t length = 8) {
    from.post({.operation = operation, .remote = place}, 0, length);
    return from.next_send().status;
  }

  Endpoint client;
  Endpoint server;
  Buffer memory = pattern(256);
  std::optional<MemoryRegion> region{std::in_place, server.domain, memory,
                                     Access{.local_write = true}};
  std::optional<MemoryWindow> window{std::in_place, server.queue_pair, region->slice(64, 32),
                                     Access{.remote_read = true}};
  RemoteAddress there = window->remote();
};

TEST_F(Windows, ShowTheirSliceAndNoMore) {
  EXPECT_EQ(there.address, 0);
  ASSERT_EQ(access(client, Operation::read, window->remote(8), 24), Status::success);
  EXPECT_EQ(client.load(0, 24), copy_of(Bytes{memory}.subspan(72, 24)));
  EXPECT_THROW(window->remote(33), std::out_of_range);
  EXPECT_EQ(access(client, Operation::read, window->remote(8), 25), Status::remote_access_error);
}

TEST_F(Windows, GiveOnlyTheirOwnRights) {
  const MemoryWindow writable{server.queue_pair, region->slice(128, 8), {.remote_write = true}};
  client.store(0, ascii("12345678"));
  ASSERT_EQ(access(client, Operation::write, writable.remote()), Status::success);
  EXPECT_EQ(server.queue_pair.counters().bytes_written_by_peer, 8);
  EXPECT_EQ(copy_of(Bytes{memory}.subspan(128, 8)), ascii("12345678"));
  EXPECT_EQ(access(client, Operation::write, there), Status::remote_access_error);
}

TEST_F(Windows, ServeOnlyThePeerOfTheirQueuePair) {
  const QueuePair another{server.domain, server.sends, server.receives};
  const MemoryWindow foreign{another, region->slice(0, 8), {.remote_read = true}};
  EXPECT_EQ(access(client, Operation::read, foreign.remote()), Status::remote_access_error);
}

TEST_F(Windows, CloseWhenTheyAreDestroyed) {
  window.reset();
  EXPECT_EQ(access(client, Operation::read, there), Status::remote_access_error);
}

TEST_F(Windows, CloseWithTheirRegionAndNoOther) {
  const MemoryWindow other{server.queue_pair, server.region.slice(0, 8), {.remote_read = true}};
  region.reset();
  EXPECT_EQ(access(client, Operation::read, other.remote()), Status::success);
  EXPECT_EQ(access(client, Operation::read, there), Status::remote_access_error);
}

TEST_F(Windows, CloseByASendWithInvalidate) {
  server.post_receive(1);
  ASSERT_EQ(access(client, Operation::send_with_invalidate, there, 0), Status::success);
  EXPECT_EQ(server.next_receive().invalidated, there.stag);
  EXPECT_EQ(access(client, Operation::read, there), Status::remote_access_error);
}

TEST_F(Windows, MayBeDestroyedAtTheSameTimeAsTheirRegion) {
  for (int round = 0; round < 200; ++round) {
    region.emplace(server.domain, memory, Access{});
    std::vector<MemoryWindow> many;
    while (many.size() < 20)
      many.emplace_back(server.queue_pair, region->slice(0, 8), Access{.remote_read = true});
    there = many.back().remote();
    auto other = std::async(std::launch::async, [&] { many.clear(); });
    region.reset();
    other.get();
  }
  EXPECT_EQ(access(client, Operation::read, there), Status::remote_access_error);
}

TEST_F(Windows, AreRefusedWhereTheyCannotBe) {
  const MemoryRegion constant{server.domain, memory, {}};
  const MemoryRegion foreign{ProtectionDomain{server.device}, memory, kFullAccess};
  Slice too_long = region->slice(250, 6);
  ++too_long.length;
  for (const Slice& slice :
       {region->slice(0, 0), constant.slice(0, 8), foreign.slice(0, 8), too_long}) {
    EXPECT_EQ(error_of([&] { window.emplace(server.queue_pair, slice, kFullAccess); }), EINVAL);
  }
}

TEST(RemoteAddresses, TravelAsInADdpHeader) {
  const RemoteAddress place{0x0102030405060708, Stag{0xA1A2A3A4}};
  const Buffer bytes = hex("a1a2a3a4 01020304 05060708");
  EXPECT_EQ(copy_of(place.to_bytes()), bytes);
  EXPECT_EQ(RemoteAddress::from_bytes(bytes), place);
  EXPECT_THROW(RemoteAddress::from_bytes(pattern(11)), std::invalid_argument);
  EXPECT_THROW(RemoteAddress::from_bytes(pattern(13)), std::invalid_argument);
}

}  // namespace
}  // namespace iwarp::test
