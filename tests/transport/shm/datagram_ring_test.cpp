#include "transport/channels/shm/datagram_ring.hpp"

#include <gtest/gtest.h>

#include <random>

namespace iwarp::test {
namespace {

using channels::shm::DatagramReader;
using channels::shm::DatagramWriter;
using Written = DatagramWriter::Result;

class DatagramRing : public testing::Test {
 protected:
  Written write(std::uint32_t number, std::uint32_t streamed = 0, std::size_t size = 8) {
    core::ResolvedList payload(1);
    payload[0].memory = std::span{bytes}.first(size);
    return writer.write({.source = 2, .qkey = number}, payload, streamed);
  }
  channels::shm::Memory make() {
    auto memory = channels::shm::make_and_send(handover.name(), handover.token());
    layout = memory.get();
    return memory;
  }

  std::array<std::byte, wire::kMaxDatagram> bytes{};
  channels::shm::MemoryReceiver handover;
  channels::shm::Layout* layout = nullptr;
  DatagramReader reader{make()};
  DatagramWriter writer{handover.receive()};
};

TEST_F(DatagramRing, IsUsedOnlyWhileTheReaderLooks) {
  EXPECT_EQ(write(1), Written::use_stream);
  reader.wake_up();
  EXPECT_EQ(write(2), Written::written);
  reader.fall_asleep();
  EXPECT_EQ(write(3), Written::use_stream);
  ASSERT_TRUE(reader.has_next(0));
  EXPECT_EQ(reader.next().value().header.qkey, 2);
  reader.pop();
  EXPECT_FALSE(reader.has_next(0));
}

TEST_F(DatagramRing, HoldsBackWhatTheStreamHasOvertaken) {
  reader.wake_up();
  std::uint32_t count = 0;
  while (write(count, 0, bytes.size()) == Written::written) ++count;
  ASSERT_GT(count, 100);
  EXPECT_FALSE(writer.release_pages());
  for (std::uint32_t number = 0; number < count; ++number, reader.pop()) {
    ASSERT_TRUE(reader.has_next(0));
    ASSERT_EQ(reader.next().value().header.qkey, number);
  }
  ASSERT_EQ(write(count, 1), Written::written);
  EXPECT_FALSE(reader.has_next(0));
  EXPECT_TRUE(reader.has_next(1));
}

TEST_F(DatagramRing, GivesNothingOutsideItselfWhateverThePeerWrites) {
  std::mt19937 generator{1};
  const auto any = [&](std::uint32_t near) {
    return static_cast<std::uint32_t>(generator() % 2 == 0 ? generator() : generator() % near);
  };
  channels::shm::Ring& ring = layout->requests[0];
  for (std::size_t index = 3; index < ring.bulk.size(); index += 4) ring.bulk[index] = std::byte{1};
  int parsed = 0;
  for (int round = 0; round < 100'000; ++round) {
    ring.slots[0].header = {.size = any(8192), .bulk_offset = any(channels::shm::kBulkSize + 64)};
    const auto datagram = reader.next();
    if (!datagram) continue;
    ++parsed;
    ASSERT_LE(datagram->payload.size(), wire::kMaxDatagram);
    ASSERT_GE(datagram->payload.data(), reinterpret_cast<std::byte*>(&ring));
    ASSERT_LE(std::to_address(datagram->payload.end()), std::to_address(ring.bulk.end()));
  }
  EXPECT_GT(parsed, 1000);
}

}  // namespace
}  // namespace iwarp::test
