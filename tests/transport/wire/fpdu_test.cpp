// FPDU framing: the CRC, sizes and markers.
#include "transport/wire/fpdu.hpp"

#include <gtest/gtest.h>

#include "tests/transport/wire/reference_framer.hpp"
#include "transport/wire/crc32c.hpp"
#include "transport/wire/fpdu_batch.hpp"

namespace iwarp::wire {
namespace {

using namespace test;

constexpr Framing kMarked{.markers = true};
constexpr Framing kMarkedWithoutCrc{.crc = false, .markers = true};

// The next FPDU's bytes stand behind it, and must come through untouched.
void expect_round_trip(const Framing& framing, std::size_t size) {
  SCOPED_TRACE(testing::Message{} << size << " bytes at offset " << framing.offset);
  const Buffer ulpdu = pattern(size);
  const Buffer expected = reference_fpdu(framing, ulpdu);
  ASSERT_EQ(fpdu_size(framing, size), expected.size());
  ASSERT_EQ(frame(framing, ulpdu), expected);

  Buffer stream = join(expected, ascii("next"));
  const Fpdu fpdu = parse_fpdu(framing, stream);
  ASSERT_FALSE(fpdu.violation);
  ASSERT_EQ(fpdu.size, expected.size());
  ASSERT_EQ(copy_of(fpdu.ulpdu), ulpdu);
  ASSERT_EQ(copy_of(Bytes{stream}.last(4)), ascii("next"));
}

TEST(Crc32c, GivesTheCheckValue) {
  Crc32c crc;
  crc.add(ascii("123456789"));
  EXPECT_EQ(crc.value(), 0xE3069283);
}

TEST(Crc32c, DoesNotDependOnHowTheBytesAreDivided) {
  const Buffer bytes = pattern(1000);
  const std::uint32_t expected = reference_crc(bytes);
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    Crc32c crc;
    crc.add(Bytes{bytes}.first(cut));
    crc.add(Bytes{bytes}.subspan(cut));
    ASSERT_EQ(crc.value(), expected) << cut;
  }
}

TEST(Fpdu, IsPaddedToAWholeWord) {
  for (std::size_t size = 0; size <= 8; ++size) expect_round_trip({}, size);
}

TEST(Fpdu, IsParsedWhereItLies) {
  Buffer stream = frame({}, pattern(100));
  EXPECT_EQ(parse_fpdu({}, stream).ulpdu.data(), &stream[2]);
}

TEST(Fpdu, MayBeAsLongAsItsLengthFieldAllows) {
  for (const std::size_t size : {kMaxUlpdu, std::size_t{65535}}) {
    expect_round_trip({}, size);
    expect_round_trip(kMarked, size);
  }
}

TEST(Fpdu, WithAnyBitFlippedBehindItsLengthHasABadCrc) {
  const Framing framing{.markers = true, .offset = 500};
  const Buffer good = frame(framing, pattern(19));  // with a marker and padding
  for (std::size_t bit = 16; bit < 8 * good.size(); ++bit) {
    Buffer stream = good;
    stream[bit / 8] ^= std::byte{1} << bit % 8;
    const Fpdu fpdu = parse_fpdu(framing, stream);
    ASSERT_EQ(fpdu.violation, kBadCrc) << bit;
    ASSERT_TRUE(fpdu.ulpdu.empty());
  }
}

TEST(Fpdu, KeepsAnUncheckedCrcFieldWhenCrcsAreOff) {
  EXPECT_EQ(frame({.crc = false}, ascii("ab")), hex("0002 6162 00000000"));
  Buffer stream = hex("0002 6162 deadbeef");
  EXPECT_EQ(copy_of(parse_fpdu({.crc = false}, stream).ulpdu), ascii("ab"));
}

// FPDUs begin on word boundaries, so there are 128 phases.
TEST(Markers, ComeAndGoAtEveryPhase) {
  for (std::uint64_t offset = 0; offset < 512; offset += 4) {
    for (const std::size_t size : {0, 1, 2, 3, 14, 18, 502, 506, 507, 1010, 1014, 1442}) {
      ASSERT_NO_FATAL_FAILURE(expect_round_trip({.markers = true, .offset = offset}, size));
    }
  }
}

TEST(Markers, ComeAndGoAtEverySize) {
  for (std::size_t size = 0; size <= 1100; ++size) {
    for (const std::uint64_t offset : {0, 508}) {
      ASSERT_NO_FATAL_FAILURE(expect_round_trip({.markers = true, .offset = offset}, size));
    }
  }
}

TEST(Markers, KeepTheirPhaseBeyondFourGigabytes) {
  expect_round_trip({.markers = true, .offset = (std::uint64_t{1} << 32) - 8}, 600);
}

TEST(Markers, PointAtTheLengthFieldAndNotAtALeadingMarker) {
  EXPECT_EQ(frame(kMarkedWithoutCrc, Buffer(1030)),
            hex("00000000 0406 Z(506) 000001fc Z(508) 000003fc Z(16) 00000000"));
}

TEST(Markers, ThatPointElsewhereAreAViolation) {
  for (const char* text : {"00000004 01fa Z(506) 000001fc 00000000",  //
                           "00000000 01fa Z(506) 00000200 00000000"}) {
    Buffer stream = hex(text);
    EXPECT_EQ(parse_fpdu(kMarkedWithoutCrc, stream).violation, kBadMarker) << text;
  }
}

TEST(Markers, HaveReservedBitsThatAreIgnored) {
  Buffer stream = hex("ffff0003 01fa Z(506) ffff01ff 00000000");
  EXPECT_EQ(copy_of(parse_fpdu(kMarkedWithoutCrc, stream).ulpdu), Buffer(506));
}

TEST(Mulpdu, HasTheUsualValuesOnEthernet) {
  EXPECT_EQ(mulpdu(1460, false), 1454U);
  EXPECT_EQ(mulpdu(1460, true), 1442U);
  EXPECT_EQ(mulpdu(1448, false), 1442U);
  EXPECT_EQ(mulpdu(1448, true), 1430U);
}

TEST(Mulpdu, StaysWithinTheRfcsBounds) {
  EXPECT_EQ(mulpdu(0, true), 128U);
  EXPECT_EQ(mulpdu(88, false), 128U);
  EXPECT_EQ(mulpdu(65483, false), 64768U);
}

TEST(Mulpdu, MakesAnFpduFitItsSegmentAtEveryPhase) {
  for (std::size_t segment = 140; segment <= 2100; ++segment) {
    ASSERT_EQ(fpdu_size({}, mulpdu(segment, false)), segment - segment % 4);
    for (std::uint64_t offset = 0; offset < 512; offset += 4) {
      ASSERT_LE(fpdu_size({.markers = true, .offset = offset}, mulpdu(segment, true)), segment);
    }
  }
}

}  // namespace
}  // namespace iwarp::wire
