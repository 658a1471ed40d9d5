// What a Terminate quotes, and how one is read in the RFC's layout and in siw's.
#include "transport/wire/terminate.hpp"

#include <gtest/gtest.h>

#include <set>

#include "tests/cm/hex.hpp"
#include "transport/wire/fpdu.hpp"

namespace iwarp::wire {
namespace {

using namespace test;

const Buffer kWriteHeader = hex("c1 40 aabbccdd 00000000 00001000");
const Buffer kReadHeader = hex("41 41 00000000 00000001 00000002 00000000");

// Every cause that the RFCs define, but for the three of MPA's start-up.
std::vector<Violation> streaming_causes() {
  std::vector<Violation> causes{{0, 0, 0}, {1, 0, 0}};
  const auto add = [&](std::uint8_t layer, std::uint8_t type,
                       const std::vector<std::uint8_t>& codes) {
    for (const std::uint8_t code : codes) causes.push_back({layer, type, code});
  };
  add(0, 1, {0, 1, 2, 3, 4, 9, 0xFF});
  add(0, 2, {5, 6, 7, 8, 9, 0xFF});
  add(1, 1, {0, 1, 2, 3, 4});
  add(1, 2, {1, 2, 3, 4, 5, 6});
  add(2, 0, {1, 2, 3, 4});
  return causes;
}

Buffer payload_for(Violation violation, Bytes offender = {}) {
  const Buffer ulpdu = emit_terminate(violation, offender);
  const Segment segment = parse_segment(ulpdu);
  EXPECT_EQ(segment.header, (SegmentHeader{.opcode = Opcode::terminate, .msn = 1}));
  return copy_of(segment.payload);
}

Terminate parse_captured(std::string_view fpdu) {
  Buffer stream = hex(fpdu);
  return parse_terminate(parse_segment(parse_fpdu({.crc = false}, stream).ulpdu).payload);
}

TEST(EmitTerminate, QuotesTheLengthAndHeaderButNotThePayload) {
  EXPECT_EQ(payload_for(kSinkOutOfBounds, join(kWriteHeader, pattern(0x100))),
            join(hex("11 01 c000 010e"), kWriteHeader));
}

TEST(EmitTerminate, QuotesAReadRequestsFieldsOnlyIfRdmapRefusedIt) {
  const Buffer read = join(kReadHeader, pattern(28));
  EXPECT_EQ(payload_for(kAccessDenied, read), join(hex("01 02 e000 002e"), read));
  EXPECT_EQ(payload_for(kBadMsn, read), join(hex("12 03 c000 002e"), kReadHeader));
}

TEST(EmitTerminate, QuotesNoFieldsOfAReadRequestOfTheWrongSize) {
  EXPECT_EQ(payload_for(kMalformedMessage, join(kReadHeader, pattern(27))),
            join(hex("02 ff c000 002d"), kReadHeader));
}

TEST(EmitTerminate, QuotesNothingForMpaOrALocalFailure) {
  EXPECT_EQ(payload_for(kBadMarker, kWriteHeader), hex("20 03 0000"));
  EXPECT_EQ(payload_for(kLocalFailure, kWriteHeader), hex("00 00 0000"));
}

TEST(EmitTerminate, QuotesNoPartialHeader) {
  EXPECT_EQ(payload_for(kBadQueue, Bytes{kReadHeader}.first(17)), hex("12 01 0000"));
}

TEST(ParseTerminate, ReadsTheCauseAndTheOffender) {
  const Terminate terminate =
      parse_terminate(hex("1202c000 00174143 00000000 00000000 00000001 00000000"));
  EXPECT_EQ(terminate.violation, (Violation{1, 2, 2}));
  EXPECT_FALSE(terminate.siw_layout);
  EXPECT_EQ(terminate.offender, (SegmentHeader{.opcode = Opcode::send, .msn = 1}));
}

TEST(ParseTerminate, ReadsBackEveryCauseWithOrWithoutAQuote) {
  for (const Violation cause : streaming_causes()) {
    for (const Buffer& offender : {Buffer{}, kWriteHeader}) {
      const Terminate terminate = parse_terminate(payload_for(cause, offender), Phase::streaming);
      EXPECT_EQ(terminate.violation, cause);
      EXPECT_FALSE(terminate.siw_layout);
    }
  }
}

TEST(ParseTerminate, MakesTheBestOfATruncatedOne) {
  const Buffer whole = join(hex("11 01 c000 010e"), kWriteHeader);
  for (std::size_t size = 0; size < whole.size(); ++size) {
    const Terminate terminate = parse_terminate(Bytes{whole}.first(size));
    EXPECT_EQ(terminate.violation, size < 4 ? kLocalFailure : kSinkOutOfBounds) << size;
    EXPECT_FALSE(terminate.offender) << size;
  }
}

// irdma sends it, though no RFC defines it.
TEST(ParseTerminate, LeavesAnUndefinedCauseAsItIs) {
  EXPECT_EQ(parse_terminate(hex("02 00 0000")).violation, (Violation{0, 2, 0}));
}

// The next two were captured from Linux 6.12 on x86-64.

TEST(SiwTerminate, ForAWriteWithoutPermission) {
  const Terminate terminate = parse_captured(
      "00264147 00000000 00000002 00000001 00000000 11000300 "
      "0040c140 e5f55000 00005616 3114f220 00000000");
  EXPECT_EQ(terminate.violation, (Violation{1, 1, 0}));
  EXPECT_TRUE(terminate.siw_layout);
  EXPECT_EQ(
      terminate.offender,
      (SegmentHeader{.opcode = Opcode::write, .stag = Stag{0xe5f55000}, .offset = 0x56163114f220}));
}

TEST(SiwTerminate, ForAReadWithAnUnknownStag) {
  const Terminate terminate = parse_captured(
      "00464147 00000000 00000002 00000001 00000000 10000700 "
      "00004141 00000000 00000001 00000040 00000000 "
      "c5b5ba00 000055ee bf7b4fb0 00000040 125d3500 0000556a 87ee5220 00000000");
  EXPECT_EQ(terminate.violation, (Violation{0, 1, 0}));
  EXPECT_TRUE(terminate.siw_layout);
  // The request had MSN 1, but siw's quotes are not faithful.
  EXPECT_EQ(terminate.offender, (SegmentHeader{.opcode = Opcode::read_request, .msn = 64}));
}

TEST(SiwTerminate, WithoutAQuoteIsKnownByItsImpossibleCause) {
  for (const Phase phase : {Phase::start_up, Phase::streaming}) {
    EXPECT_EQ(parse_terminate(hex("21 06 0000"), phase).violation, kBadUntaggedVersion);
    EXPECT_EQ(parse_terminate(hex("02 02 0000"), phase).violation, kBadCrc);
  }
}

// siw quotes nothing when it meets an opcode that it lacks, such as an atomic's.
TEST(SiwTerminate, ThatCouldBeEitherCauseIsKnownByItsPhase) {
  for (const char* payload : {"20 06 0000", "02 06 0000"}) {
    EXPECT_EQ(parse_terminate(hex(payload), Phase::start_up).violation, kInsufficientIrd);
    EXPECT_EQ(parse_terminate(hex(payload), Phase::streaming).violation, kUnexpectedOpcode);
  }
}

TEST(Violation, HasWordsOfItsOwnForEveryDefinedCause) {
  std::vector<Violation> causes = streaming_causes();
  causes.insert(causes.end(), {{2, 0, 5}, {2, 0, 6}, {2, 0, 7}});
  std::set<std::string> texts{describe({9, 9, 9})};
  for (const Violation cause : causes) {
    EXPECT_TRUE(texts.insert(describe(cause)).second) << testing::PrintToString(cause);
  }
  EXPECT_STREQ(describe({9, 9, 9}), "a cause that the RFCs do not define");
}

TEST(Violation, IsDescribedAsAdaptersMeanIt) {
  EXPECT_STREQ(describe({2, 3, 2}), describe(kBadCrc));
  EXPECT_STREQ(describe({0, 0, 0x42}), describe(kLocalFailure));
}

TEST(Violation, IsAProtectionErrorOnlyIfMemoryWasRefused) {
  EXPECT_TRUE(is_protection_error(kAccessDenied));
  EXPECT_TRUE(is_protection_error(kSinkOutOfBounds));
  EXPECT_FALSE(is_protection_error(kBadTaggedVersion));
  EXPECT_FALSE(is_protection_error(kNoBuffer));
  EXPECT_FALSE(is_protection_error(kBadCrc));
}

}  // namespace
}  // namespace iwarp::wire
