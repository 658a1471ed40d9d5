// MPA request and reply frames as bytes.
#include "cm/mpa_frame.hpp"

#include <gtest/gtest.h>

#include "tests/cm/frames.hpp"

namespace iwarp::cm {
namespace {

using namespace test;
using Kind = MpaFrame::Kind;

MpaReader reader_for(Kind kind) { return {kind == Kind::request ? kind : Kind::reply, 2}; }

MpaReader read_as(Kind kind, Bytes bytes) {
  MpaReader reader = reader_for(kind);
  reader.read(bytes);
  return reader;
}

struct Vector {
  const char* name;
  Buffer bytes;
  MpaFrame frame;
};

const std::vector<Vector> kVectors{
    {"R1_EnhancedRequest",
     hex("4d504120 49442052 65712046 72616d65 50020006 8010c008 6869"),
     {.kind = Kind::request,
      .revision = 2,
      .crc = true,
      .enhanced =
          {{.peer_to_peer = true, .rtr = {.write = true, .read = true}, .ird = 16, .ord = 8}},
      .private_data = ascii("hi")}},
    {"R2_EnhancedReply",
     hex("4d504120 49442052 65702046 72616d65 50020004 80084010"),
     {.kind = Kind::reply,
      .revision = 2,
      .crc = true,
      .enhanced = {{.peer_to_peer = true, .rtr = {.read = true}, .ird = 8, .ord = 16}}}},
    {"R3_Revision1Rejection",
     hex("4d504120 49442052 65702046 72616d65 60010002 6e6f"),
     {.kind = Kind::reject, .revision = 1, .crc = true, .private_data = ascii("no")}},
    {"MarkersAndSendRtr",
     request("90 02 0004 ffff 3fff"),
     {.revision = 2,
      .markers = true,
      .enhanced = {{.peer_to_peer = true, .rtr = {.send = true}, .ird = 0x3FFF, .ord = 0x3FFF}}}},
    {"Revision2WithoutEnhancement",
     request("00 02 0004 61626364"),
     {.revision = 2, .private_data = ascii("abcd")}},
    {"LongestPlain", join(request("00 01 0200"), pattern(512)), {.private_data = pattern(512)}},
    {"LongestEnhanced",
     join(request("10 02 0200 0001 0002"), pattern(508)),
     {.revision = 2, .enhanced = {{.ird = 1, .ord = 2}}, .private_data = pattern(508)}},
    // Captured from Linux 6.12.
    {"SiwRevision1Request", hex("4d504120494420526571204672616d65 00010000"), {}},
    {"SiwRejection",
     hex("4d504120494420526570204672616d65 3002000f 00040004 7365727665722d62757379"),
     {.kind = Kind::reject,
      .revision = 2,
      .enhanced = {{.ird = 4, .ord = 4}},
      .private_data = ascii("server-busy")}},
};

void PrintTo(const Vector& vector, std::ostream* out) { *out << vector.name; }

using MpaVector = testing::TestWithParam<Vector>;
INSTANTIATE_TEST_SUITE_P(, MpaVector, testing::ValuesIn(kVectors),
                         testing::PrintToStringParamName());

TEST_P(MpaVector, IsEmitted) { EXPECT_EQ(GetParam().frame.emit(), GetParam().bytes); }

TEST_P(MpaVector, IsReadWhereverItIsSplitAndLeavesWhatFollows) {
  const auto& [name, bytes, frame] = GetParam();
  const Buffer stream = join(bytes, ascii("FPDU"));
  for (std::size_t cut = 0; cut < bytes.size(); ++cut) {
    SCOPED_TRACE(cut);
    MpaReader reader = reader_for(frame.kind);
    Bytes head = Bytes{stream}.first(cut);
    reader.read(head);
    ASSERT_TRUE(head.empty());
    ASSERT_FALSE(reader.frame() || reader.error());
    ASSERT_EQ(reader.started(), cut > 0);

    Bytes tail = Bytes{stream}.subspan(cut);
    reader.read(tail);
    ASSERT_EQ(reader.frame(), frame);
    ASSERT_EQ(copy_of(tail), ascii("FPDU"));
  }
}

TEST(MpaReader, TakesNothingOnceItHasItsFrame) {
  MpaReader reader = read_as(Kind::request, kRequest);
  Bytes more = kRequest;
  reader.read(more);
  EXPECT_EQ(more.size(), kRequest.size());
}

TEST(MpaReader, IgnoresReservedBitsAndARejectFlagInARequest) {
  EXPECT_EQ(read_as(Kind::request, request("2f 01 0000")).frame(), MpaFrame{});
}

TEST(MpaReader, IgnoresTheEnhancedFlagInRevision1) {
  EXPECT_EQ(read_as(Kind::request, request("10 01 0004 61626364")).frame(),
            MpaFrame{.private_data = ascii("abcd")});
}

TEST(MpaReader, IgnoresRtrTypesOutsidePeerToPeerMode) {
  EXPECT_EQ(read_as(Kind::request, request("10 02 0004 4001 c002")).frame(),
            (MpaFrame{.revision = 2, .enhanced = {{.ird = 1, .ord = 2}}}));
}

TEST(MpaReader, StopsAtTheFirstWrongByteOfTheKey) {
  for (std::size_t size = 1; size <= 16; ++size) {
    Buffer start = copy_of(Bytes{kRequest}.first(size));
    start.back() = std::byte{'?'};
    EXPECT_EQ(read_as(Kind::request, start).error(), MpaError::not_mpa) << size;
  }
}

TEST(MpaReader, TellsTheOtherDirectionFromAnotherProtocol) {
  EXPECT_EQ(read_as(Kind::request, kReply).error(), MpaError::wrong_direction);
  EXPECT_EQ(read_as(Kind::reply, kRequest).error(), MpaError::wrong_direction);
}

TEST(MpaReader, KnowsRevisions1And2Alone) {
  EXPECT_EQ(read_as(Kind::request, request("40 00 0000")).error(), MpaError::unsupported_revision);
  EXPECT_EQ(read_as(Kind::request, request("40 03 0000")).error(), MpaError::unsupported_revision);
}

TEST(MpaReader, JudgesTheLengthWithoutWaitingForThePrivateData) {
  EXPECT_EQ(read_as(Kind::reply, reply("40 01 0201")).error(), MpaError::private_data_too_long);
  EXPECT_EQ(read_as(Kind::reply, reply("50 02 0201")).error(), MpaError::private_data_too_long);
  EXPECT_EQ(read_as(Kind::reply, reply("50 02 0003")).error(), MpaError::enhancement_cut_short);
}

}  // namespace
}  // namespace iwarp::cm
