// DDP headers, what can be wrong with them, and the RDMAP fields behind them.
#include <gtest/gtest.h>

#include <set>

#include "tests/cm/hex.hpp"
#include "transport/wire/ddp.hpp"
#include "transport/wire/rdmap.hpp"

namespace iwarp::wire {
namespace {

using namespace test;

std::optional<Violation> fault_in(std::string_view ulpdu) {
  return parse_segment(hex(ulpdu)).violation;
}

void expect_same(const SegmentHeader& header, std::string_view text) {
  SCOPED_TRACE(text);
  SegmentHeader::Buffer buffer;
  EXPECT_EQ(copy_of(header.emit(buffer)), hex(text));
  EXPECT_EQ(fault_in(text), std::nullopt);
  EXPECT_EQ(parse_segment(hex(text)).header, header);
}

// No two bytes of a pattern are alike, so each field shows where it was taken from.
template <typename Fields>
void expect_same(const Fields& fields, const Buffer& bytes) {
  EXPECT_EQ(copy_of(fields.emit()), bytes);
  EXPECT_EQ(Fields::parse(bytes), fields);
  EXPECT_FALSE(Fields::parse(Bytes{bytes}.first(bytes.size() - 1)));
  EXPECT_FALSE(Fields::parse(join(bytes, hex("00"))));
}

std::set<int> opcodes_where(bool (*holds)(Opcode)) {
  std::set<int> opcodes;
  for (std::uint8_t value = 0; value <= 11; ++value) {
    if (holds(Opcode{value})) opcodes.insert(value);
  }
  return opcodes;
}

TEST(TaggedSegment, HasAnStagAndA64BitOffset) {
  expect_same({.opcode = Opcode::write,
               .last = false,
               .stag = Stag{0xa1a2a3a4},
               .offset = 0xb1b2b3b4b5b6b7b8},
              "81 40 a1a2a3a4 b1b2b3b4b5b6b7b8");
}

TEST(UntaggedSegment, HasAnStagAQueueAnMsnAndA32BitOffset) {
  expect_same({.opcode = Opcode::send_invalidate,
               .last = false,
               .stag = Stag{0xa1a2a3a4},
               .offset = 0xc1c2c3c4,
               .msn = 0xb1b2b3b4},
              "01 44 a1a2a3a4 00000000 b1b2b3b4 c1c2c3c4");
}

TEST(UntaggedSegment, TravelsOnTheQueueOfItsOpcode) {
  expect_same({Opcode::send}, "41 43 Z(4) 00000000 Z(8)");
  expect_same({Opcode::send_invalidate}, "41 44 Z(4) 00000000 Z(8)");
  expect_same({Opcode::send_solicited}, "41 45 Z(4) 00000000 Z(8)");
  expect_same({Opcode::send_solicited_invalidate}, "41 46 Z(4) 00000000 Z(8)");
  expect_same({Opcode::immediate}, "41 48 Z(4) 00000000 Z(8)");
  expect_same({Opcode::immediate_solicited}, "41 49 Z(4) 00000000 Z(8)");
  expect_same({Opcode::read_request}, "41 41 Z(4) 00000001 Z(8)");
  expect_same({Opcode::atomic_request}, "41 4a Z(4) 00000001 Z(8)");
  expect_same({Opcode::terminate}, "41 47 Z(4) 00000002 Z(8)");
  expect_same({Opcode::atomic_response}, "41 4b Z(4) 00000003 Z(8)");
}

TEST(Opcode, SaysWhatTheMessageDoes) {
  EXPECT_EQ(opcodes_where(is_tagged), (std::set{0, 2}));
  EXPECT_EQ(opcodes_where(is_solicited), (std::set{5, 6, 9}));
  EXPECT_EQ(opcodes_where(invalidates), (std::set{4, 6}));
}

TEST(Segment, MayHaveReservedBitsSet) {
  EXPECT_EQ(parse_segment(hex("fd 70 Z(12)")).header, SegmentHeader{Opcode::write});
}

TEST(BadSegment, IsShorterThanItsHeader) {
  for (const Buffer& header : {hex("c1 40 Z(12)"), hex("41 43 Z(16)")}) {
    for (std::size_t size = 0; size < header.size(); ++size) {
      EXPECT_EQ(parse_segment(Bytes{header}.first(size)).violation, (Violation{1, 0, 0})) << size;
    }
  }
}

TEST(BadSegment, HasAnotherDdpVersion) {
  for (const std::string version : {"0", "2", "3"}) {
    EXPECT_EQ(fault_in("c" + version + " 40 Z(12)"), (Violation{1, 1, 0x04}));
    EXPECT_EQ(fault_in("4" + version + " 43 Z(16)"), (Violation{1, 2, 0x06}));
  }
}

TEST(BadSegment, NamesAQueueThatDoesNotExist) {
  EXPECT_EQ(fault_in("41 43 Z(4) 00000004 Z(8)"), (Violation{1, 2, 0x01}));
  EXPECT_EQ(fault_in("41 43 Z(4) 80000000 Z(8)"), (Violation{1, 2, 0x01}));
}

TEST(BadSegment, HasAnotherRdmapVersion) {
  for (const std::string control : {"03", "83", "c3"}) {
    EXPECT_EQ(fault_in("41 " + control + " Z(16)"), (Violation{0, 2, 0x05}));
  }
}

TEST(BadSegment, HasAnUnassignedOpcode) {
  for (const std::string control : {"4c", "4d", "4e", "4f"}) {
    EXPECT_EQ(fault_in("41 " + control + " Z(16)"), (Violation{0, 2, 0x06}));
    EXPECT_EQ(fault_in("c1 " + control + " Z(12)"), (Violation{0, 2, 0x06}));
  }
}

TEST(BadSegment, HasAnOpcodeOutOfPlace) {
  constexpr Violation kExpected{0, 2, 0x06};
  EXPECT_EQ(fault_in("c1 43 Z(12)"), kExpected) << "a tagged Send";
  EXPECT_EQ(fault_in("41 40 Z(16)"), kExpected) << "an untagged Write";
  EXPECT_EQ(fault_in("41 41 Z(16)"), kExpected) << "a Read Request on the Send queue";
}

TEST(BadSegment, IsJudgedByDdpBeforeRdmap) {
  EXPECT_EQ(fault_in("41 0f Z(4) 00000009 Z(8)"), (Violation{1, 2, 0x01}));
}

TEST(RdmapFields, OfAReadRequest) {
  expect_same(ReadRequest{.sink_stag = Stag{0x01020304},
                          .sink_offset = 0x05060708090a0b0c,
                          .size = 0x0d0e0f10,
                          .source_stag = Stag{0x11121314},
                          .source_offset = 0x15161718191a1b1c},
              pattern(28));
}

TEST(RdmapFields, OfAnAtomicRequest) {
  expect_same(AtomicRequest{.operation = AtomicRequest::Operation::compare_swap,
                            .id = 0x01020304,
                            .stag = Stag{0x05060708},
                            .offset = 0x090a0b0c0d0e0f10,
                            .data = 0x1112131415161718,
                            .data_mask = 0x191a1b1c1d1e1f20,
                            .compare = 0x2122232425262728,
                            .compare_mask = 0x292a2b2c2d2e2f30},
              join(hex("00000002"), pattern(48)));
}

TEST(RdmapFields, OfAnAtomicRequestNameTheOperationInFourBits) {
  EXPECT_EQ(AtomicRequest::parse(hex("fffffff0 Z(48)")), AtomicRequest{.compare_mask = 0});
  EXPECT_FALSE(AtomicRequest::parse(hex("00000001 Z(48)")));
  EXPECT_FALSE(AtomicRequest::parse(hex("00000003 Z(48)")));
}

TEST(RdmapFields, OfAnAtomicResponse) {
  expect_same(AtomicResponse{.id = 0x01020304, .original = 0x05060708090a0b0c}, pattern(12));
}

}  // namespace
}  // namespace iwarp::wire
