// Whole FPDUs of every kind, each as bytes and as what the bytes mean.
#include <gtest/gtest.h>

#include "tests/cm/hex.hpp"
#include "transport/wire/ddp.hpp"
#include "transport/wire/fpdu_batch.hpp"
#include "transport/wire/rdmap.hpp"
#include "transport/wire/terminate.hpp"

namespace iwarp::wire {
namespace {

using namespace test;

constexpr Stag kSink{0x11223344};
constexpr Stag kSource{0xaabbccdd};

Buffer ulpdu_of(const SegmentHeader& header, Bytes payload) {
  SegmentHeader::Buffer buffer;
  return join(header.emit(buffer), payload);
}

struct Message {
  SegmentHeader header;
  Buffer payload;
};

const Message kHello{{.opcode = Opcode::send, .msn = 1}, ascii("hello")};
const Message kRead{{.opcode = Opcode::read_request, .msn = 2},
                    copy_of(ReadRequest{.sink_stag = kSink,
                                        .sink_offset = 0x2000,
                                        .size = 4,
                                        .source_stag = kSource,
                                        .source_offset = 0x1000}
                                .emit())};

Message terminate_for(Violation violation, const Message* offender = nullptr) {
  const Buffer ulpdu = emit_terminate(
      violation, offender ? ulpdu_of(offender->header, offender->payload) : Buffer{});
  return {{.opcode = Opcode::terminate, .msn = 1}, copy_of(Bytes{ulpdu}.subspan(18))};
}

struct Vector {
  const char* name;
  const char* fpdu;  // the last word is the CRC
  Message message;
  Framing framing;
};

const std::vector<Vector> kVectors{
    {"F1_ReadRtr",
     "002e4141 00000000 00000001 00000001 00000000 00000001 Z(12) 00000001 Z(8) 27dbd7e7",
     {{.opcode = Opcode::read_request, .msn = 1},
      copy_of(ReadRequest{.sink_stag = Stag{1}, .source_stag = Stag{1}}.emit())}},
    {"F2_ResponseToReadRtr",
     "000ec142 00000001 00000000 00000000 21a3e83e",
     {{.opcode = Opcode::read_response, .stag = Stag{1}}}},
    {"F3_WriteRtr",
     "000ec140 00000001 00000000 00000000 ebd34c5f",
     {{.opcode = Opcode::write, .stag = Stag{1}}}},
    {"F4_SendRtr",
     "00124143 00000000 00000000 00000001 00000000 587be8c4",
     {{.opcode = Opcode::send, .msn = 1}}},
    {"F5_Send", "00174143 00000000 00000000 00000001 00000000 68656c6c 6f000000 b990b10c", kHello},
    {"F6_SendWithEventAndInvalidate",
     "00144146 aabbccdd 00000000 00000002 00000000 6f6b0000 a3736e98",
     {{.opcode = Opcode::send_solicited_invalidate, .stag = kSource, .msn = 2}, ascii("ok")}},
    {"F7_Write",
     "0011c140 aabbccdd 00000000 00001000 61626300 c96f6d65",
     {{.opcode = Opcode::write, .stag = kSource, .offset = 0x1000}, ascii("abc")}},
    {"F8_ReadRequest",
     "002e4141 00000000 00000001 00000002 00000000 "
     "11223344 00000000 00002000 00000004 aabbccdd 00000000 00001000 1183959a",
     kRead},
    {"F9_ReadResponse",
     "0012c142 11223344 00000000 00002000 61626364 05b91c76",
     {{.opcode = Opcode::read_response, .stag = kSink, .offset = 0x2000}, ascii("abcd")}},
    {"F10_ImmediateData",
     "001a4148 00000000 00000000 00000003 00000000 01020304 05060708 ccb28c64",
     {{.opcode = Opcode::immediate, .msn = 3}, pattern(kImmediateSize)}},
    {"F11_FetchAdd",
     "0046414a 00000000 00000001 00000003 00000000 00000000 00000007 "
     "aabbccdd 00000000 00001000 00000000 00000001 Z(16) ffffffff ffffffff afb15d8c",
     {{.opcode = Opcode::atomic_request, .msn = 3},
      copy_of(AtomicRequest{.id = 7, .stag = kSource, .offset = 0x1000, .data = 1}.emit())}},
    {"F12_AtomicResponse",
     "001e414b 00000000 00000003 00000001 00000000 00000007 00000000 00000029 b9ebafe8",
     {{.opcode = Opcode::atomic_response, .msn = 1},
      copy_of(AtomicResponse{.id = 7, .original = 41}.emit())}},

    {"T1_TerminateForABadCrc", "00164147 00000000 00000002 00000001 00000000 20020000 7fe42585",
     terminate_for(kBadCrc)},
    {"T2_TerminateForASend",
     "002a4147 00000000 00000002 00000001 00000000 1202c000 "
     "00174143 00000000 00000000 00000001 00000000 9b27256c",
     terminate_for(kNoBuffer, &kHello)},
    {"T3_TerminateForARead",
     "00464147 00000000 00000002 00000001 00000000 0100e000 "
     "002e4141 00000000 00000001 00000002 00000000 "
     "11223344 00000000 00002000 00000004 aabbccdd 00000000 00001000 e8921883",
     terminate_for(kSourceStagInvalid, &kRead)},

    // M1 and M2 are RFC 5044's own examples, figures 5 and 6.
    {"M1_LeadingMarker",
     "00000000 002a4143 00000000 00000000 00000001 00000000 Z(24) 52239983",
     {{.msn = 1}, Buffer(24)},
     {.markers = true}},
    {"M2_MarkerInside",
     "002a4143 00000000 00000000 00000002 00000000 00000014 Z(24) 84925898",
     {{.msn = 2}, Buffer(24)},
     {.markers = true, .offset = 492}},
    {"M3_MarkerJustBeforeTheCrc",
     "00000000 01fa4143 00000000 00000000 00000001 00000000 Z(488) 000001fc 38cf64e8",
     {{.msn = 1}, Buffer(488)},
     {.markers = true}},
    {"M4_MarkerBetweenFpdus",
     "00000000 00124143 00000000 00000000 00000002 00000000 7c71e5b4",
     {{.msn = 2}},
     {.markers = true, .offset = 512}},

    // Captured from rping on Linux 6.12.
    {"SiwSend",
     "00224143 00000000 00000000 00000001 00000000 00005619 88f7f390 5436bd00 00000040 47c9278e",
     {{.opcode = Opcode::send, .msn = 1}, hex("00005619 88f7f390 5436bd00 00000040")}},
    {"SiwReadRequest",
     "002e4141 00000000 00000001 00000001 00000000 "
     "61c7df00 0000556b 79d1da30 00000040 5436bd00 00005619 88f7f390 2e9504e5",
     {{.opcode = Opcode::read_request, .msn = 1},
      copy_of(ReadRequest{.sink_stag = Stag{0x61c7df00},
                          .sink_offset = 0x556b79d1da30,
                          .size = 64,
                          .source_stag = Stag{0x5436bd00},
                          .source_offset = 0x561988f7f390}
                  .emit())}},
    {"SiwWrite",
     "004ec140 43388f00 00005619 88f7ba30 72646d61 2d70696e 672d303a 20414243 44454647 48494a4b "
     "4c4d4e4f 50515253 54555657 58595a5b 5c5d5e5f 60616263 64656667 68696a6b 6c6d6e6f 70717200 "
     "a0139758",
     {{.opcode = Opcode::write, .stag = Stag{0x43388f00}, .offset = 0x561988f7ba30},
      join(ascii(R"(rdma-ping-0: ABCDEFGHIJKLMNOPQRSTUVWXYZ[\]^_`abcdefghijklmnopqr)"),
           hex("00"))}},
    {"SiwWriteRtrWithoutCrc",
     "000ec140 00000001 00000000 00000000 00000000",
     {{.opcode = Opcode::write, .stag = Stag{1}}},
     {.crc = false}},
};

void PrintTo(const Vector& vector, std::ostream* out) { *out << vector.name; }

using FpduVector = testing::TestWithParam<Vector>;
INSTANTIATE_TEST_SUITE_P(, FpduVector, testing::ValuesIn(kVectors),
                         testing::PrintToStringParamName());

TEST_P(FpduVector, IsEmitted) {
  const auto& [name, fpdu, message, framing] = GetParam();
  EXPECT_EQ(frame(framing, ulpdu_of(message.header, message.payload)), hex(fpdu));
}

TEST_P(FpduVector, IsParsedOnceItsLastByteHasArrived) {
  const auto& [name, text, message, framing] = GetParam();
  Buffer stream = hex(text);
  for (std::size_t arrived = 0; arrived < stream.size(); ++arrived) {
    const Fpdu partial = parse_fpdu(framing, std::span{stream}.first(arrived));
    ASSERT_TRUE(partial.size == 0 && !partial.violation) << "with " << arrived << " bytes";
  }

  const Fpdu fpdu = parse_fpdu(framing, stream);
  ASSERT_FALSE(fpdu.violation);
  EXPECT_EQ(fpdu.size, stream.size());
  const Segment segment = parse_segment(fpdu.ulpdu);
  ASSERT_FALSE(segment.violation);
  EXPECT_EQ(segment.header, message.header);
  EXPECT_EQ(copy_of(segment.payload), message.payload);
}

}  // namespace
}  // namespace iwarp::wire
