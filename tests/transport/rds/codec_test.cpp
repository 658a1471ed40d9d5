// The wire formats, and the small decisions.
#include <gmock/gmock.h>

#include "trace/format.hpp"
#include "transport/rds/protocol/credits.hpp"
#include "transport/rds/protocol/greeting.hpp"
#include "transport/rds/protocol/header.hpp"
#include "transport/rds/protocol/host.hpp"
#include "transport/rds/protocol/policy.hpp"
#include "transport/rds/protocol/snapshot_codec.hpp"

namespace iwarp::rds {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using trace::print_hex;

std::array<std::byte, kHeaderSize> emitted(const Header& header) {
  std::array<std::byte, kHeaderSize> bytes;
  bytes.fill(std::byte{0xAA});
  header.emit(bytes);
  return bytes;
}

TEST(RdsHeader, HasLinuxsLayoutAndChecksum) {
  const Header header{.sequence = 1,
                      .length = 5,
                      .source_port = 4001,
                      .destination_port = 4002,
                      .ack_required = true};
  EXPECT_EQ(print_hex(emitted(header)),
            "0000000000000001"
            "0000000000000000"
            "00000005"
            "0fa1"
            "0fa2"
            "02"
            "00"
            "00000000"
            "deb6" +
                std::string(32, '0'));
}

TEST(RdsHeader, KeepsEveryField) {
  for (const Header& header : {Header{0x0102030405060708, 0xF1F2F3F4F5F6F7F8, 0xA1A2A3A4, 0xB1B2,
                                      0xC1C2, true, false, false, false, 255},
                               Header{.retransmitted = true}, Header{.closing = true}, Header{}}) {
    EXPECT_TRUE(Header::has_good_checksum(emitted(header)));
    EXPECT_EQ(Header::parse(emitted(header)), header);
  }
}

TEST(RdsHeader, ChecksumCatchesEveryFlippedBitUnlessItIsZero) {
  auto bytes = emitted({.sequence = 77, .ack = 76, .length = 9000, .destination_port = 5});
  for (std::size_t bit = 0; bit < 8 * kHeaderSize; ++bit) {
    auto damaged = bytes;
    damaged[bit / 8] ^= std::byte{1} << (bit % 8);
    EXPECT_FALSE(Header::has_good_checksum(damaged)) << bit;
  }
  bytes[30] = bytes[31] = std::byte{0};
  EXPECT_TRUE(Header::has_good_checksum(bytes));
}

const Greeting kGreeting{
    Address::parse("192.0.2.1:18634"), Address::parse("192.0.2.2:0"), 7, 256, 0xCAFEF00D, 3};

TEST(RdsGreeting, HasLinuxsLayout) {
  EXPECT_EQ(print_hex(kGreeting.emit()),
            "c0000201"
            "c0000202"
            "0301"
            "0002"
            "00"
            "03"
            "48ca"
            "0000000000000007"
            "00000100"
            "cafef00d");
  EXPECT_EQ(Greeting::parse(kGreeting.emit(), Address::Family::ipv4), kGreeting);
}

TEST(RdsGreeting, FitsInfiniBandsPrivateDataWithIpv6AndMayBePadded) {
  const Greeting greeting{Address::parse("[2001:db8::1]:9"), Address::parse("[::2]:0"), 1, 8, 2, 3};
  std::vector<std::byte> data = greeting.emit();
  EXPECT_EQ(data.size(), 56);
  data.resize(196);
  EXPECT_EQ(Greeting::parse(data, Address::Family::ipv6), greeting);
}

TEST(RdsGreeting, IsRefusedIfShortOfAnotherVersionOrWithoutPortOrCredits) {
  const std::vector<std::byte> good = kGreeting.emit();
  EXPECT_FALSE(Greeting::parse(Bytes{good}.first(31), Address::Family::ipv4));
  for (const std::size_t offset : {8, 10, 14, 26}) {
    std::vector<std::byte> bad = good;
    store_be<std::uint16_t>(bad, offset, 0);
    EXPECT_FALSE(Greeting::parse(bad, Address::Family::ipv4)) << offset;
  }
}

TEST(RdsRejection, IsACodeOrNothing) {
  EXPECT_EQ(parse_rejection(emit_rejection(Rejection::lost_race)), Rejection::lost_race);
  EXPECT_EQ(parse_rejection({}), std::nullopt);
  EXPECT_EQ(parse_rejection(std::array<std::byte, 148>{}), std::nullopt);
  EXPECT_STREQ(name_of(Rejection{99}), "unknown");
}

TEST(RdsCongestionMap, HasPortPAtBitPMod8OfBytePOver8) {
  CongestionMap map;
  map.toggle(10);
  map.toggle(65535);
  EXPECT_EQ(print_hex(map.bytes().first(2)), "0004");
  EXPECT_EQ(map.bytes().back(), std::byte{0x80});
}

TEST(RdsCredits, KeepTheLastForAGrant) {
  Credits credits{1000, 8};
  for (int frame = 0; frame < 7; ++frame) EXPECT_EQ(credits.spend(), 0);
  EXPECT_FALSE(credits.allow_a_frame());
  credits.reposted(300);
  EXPECT_TRUE(credits.allow_a_frame());
  EXPECT_EQ(credits.spend(), 255);
  EXPECT_FALSE(credits.allow_a_frame());
  EXPECT_FALSE(credits.earn(9));
  EXPECT_TRUE(credits.earn(8));
}

TEST(RdsRace, HasOneWinnerUnlessThatIsOverdue) {
  const Address low = Address::parse("192.0.2.1:9");
  for (const Address& high : {Address::parse("192.0.2.1:10"), Address::parse("192.0.2.2:1")}) {
    EXPECT_TRUE(wins_race(low, high, false));
    EXPECT_FALSE(wins_race(high, low, false));
    EXPECT_FALSE(wins_race(low, high, true));
  }
}

TEST(RdsBackOff, IsImmediateThenRandomBelowADoublingCeiling) {
  BackOff back_off{1};
  EXPECT_EQ(back_off.next(), 0us);
  std::set<std::chrono::microseconds> delays;
  std::chrono::microseconds ceiling = 1ms;
  for (int failure = 0; failure < 100; ++failure) {
    const auto delay = back_off.next();
    EXPECT_TRUE(ceiling / 2 <= delay && delay <= ceiling) << failure;
    delays.insert(delay);
    ceiling = std::min<std::chrono::microseconds>(2 * ceiling, 1s);
  }
  EXPECT_GT(delays.size(), 90);
  back_off.reset();
  EXPECT_EQ(back_off.next(), 0us);
}

TEST(RdsClamping, FitsEveryConnectionIntoOneCompletionQueue) {
  const auto sizes = [](const DeviceLimits& limits) {
    const NodeOptions options = clamped({.send_depth = 64, .receive_depth = 256}, limits);
    return std::array{options.send_depth, options.receive_depth, options.max_peers};
  };
  EXPECT_THAT(sizes({1000, 1000, 1'000'000}), testing::ElementsAre(64, 256, 256));
  EXPECT_THAT(sizes({10, 100, 1'000'000}), testing::ElementsAre(64, 100, 10));
  EXPECT_THAT(sizes({1000, 1000, 3200}), testing::ElementsAre(64, 256, 10));
  EXPECT_THAT(sizes({1000, 1000, 100}), testing::ElementsAre(50, 50, 1));
}

TEST(RdsPorts, AreAllGivenOutBeforeBindFails) {
  Host host{Address::parse("192.0.2.1:9")};
  std::uint16_t lowest = 0xFFFF;
  for (int count = 0; count < 65534; ++count) lowest = std::min(lowest, host.bind(0, {}).number);
  EXPECT_EQ(lowest, 2);
  EXPECT_THROW(host.bind(0, {}), std::system_error);
}

TEST(RdsSnapshot, SurvivesEncodingAndIsRefusedIfCutShort) {
  const Address peer = Address::parse("[fe80::1%2]:7");
  const std::vector<std::byte> bytes =
      encode_snapshot({Address::parse("192.0.2.1:9"),
                       "iwarp0",
                       {{"conn_reset", 1ULL << 40}},
                       {{4000, 1, 2, 3, 4, true}},
                       {{peer, Snapshot::State::up, true, false, 5, 6, 7}},
                       {},
                       {{peer, 8, 9, 10, 11}},
                       {}});
  const std::optional<Snapshot> snapshot = decode_snapshot(bytes);
  ASSERT_TRUE(snapshot);
  EXPECT_EQ(snapshot->device, "iwarp0");
  EXPECT_THAT(snapshot->counters, ElementsAre(testing::FieldsAre("conn_reset", 1ULL << 40)));
  EXPECT_THAT(snapshot->ports, ElementsAre(testing::FieldsAre(4000, 1, 2, 3, 4, true)));
  EXPECT_THAT(snapshot->connections,
              ElementsAre(testing::FieldsAre(peer, Snapshot::State::up, true, false, 5, 6, 7)));
  EXPECT_THAT(snapshot->retransmit_queue, ElementsAre(testing::FieldsAre(peer, 8, 9, 10, 11)));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(decode_snapshot(Bytes{bytes}.first(size))) << size;
  }
}

}  // namespace
}  // namespace iwarp::rds
