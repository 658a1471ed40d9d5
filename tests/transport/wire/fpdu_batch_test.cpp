// Many FPDUs in one gather list.
#include "transport/wire/fpdu_batch.hpp"

#include <gtest/gtest.h>

#include "tests/transport/wire/reference_framer.hpp"

namespace iwarp::wire {
namespace {

using namespace test;

const Buffer kHeader = ascii("eighteen-byte head");
const Buffer kSmall = pattern(61);
const Buffer kLarge = pattern(4001);

// A batch with its memory, and the stream that it ought to amount to.
struct Batch {
  explicit Batch(const Framing& start, std::size_t bytes = 65536, std::size_t entries = 64)
      : storage(bytes), pieces(entries), batch{start, storage, pieces}, framing{start} {}

  void add(std::initializer_list<Bytes> payloads) {
    Buffer ulpdu = kHeader;
    for (const Bytes payload : payloads) ulpdu = join(ulpdu, payload);
    ASSERT_TRUE(batch.has_room(ulpdu.size(), payloads.size()));
    batch.begin(ulpdu.size());
    batch.copy(kHeader);
    for (const Bytes payload : payloads) batch.borrow(payload);
    batch.finish();

    const Buffer fpdu = reference_fpdu(framing, ulpdu);
    framing.offset += fpdu.size();
    expected = join(expected, fpdu);
  }

  // What writev() would send.
  Buffer gathered() const {
    Buffer bytes;
    for (const iovec& piece : batch.pieces()) {
      bytes = join(bytes, Bytes{static_cast<const std::byte*>(piece.iov_base), piece.iov_len});
    }
    return bytes;
  }

  Buffer storage;
  std::vector<iovec> pieces;
  FpduBatch batch;
  Framing framing;
  Buffer expected;
};

TEST(FpduBatch, CopiesSmallPayloadsIntoOnePiece) {
  Batch b{{}};
  b.add({kSmall});
  b.add({});
  b.add({kSmall, Bytes{}, kSmall});
  EXPECT_EQ(b.batch.pieces().size(), 1U);
  EXPECT_EQ(b.gathered(), b.expected);
}

TEST(FpduBatch, SendsLargePayloadsFromWhereTheyAreWithoutCrcs) {
  Batch b{{.crc = false}};
  b.add({kLarge});
  b.add({kLarge});
  ASSERT_EQ(b.batch.pieces().size(), 5U) << "a trailer and the next header share a piece";
  EXPECT_EQ(b.batch.pieces()[1].iov_base, kLarge.data());
  EXPECT_EQ(b.batch.pieces()[3].iov_base, kLarge.data());
  EXPECT_EQ(b.gathered(), b.expected);
}

TEST(FpduBatch, CopiesLargePayloadsThatNeedMarkers) {
  Batch b{{.markers = true}};
  b.add({kLarge});
  EXPECT_EQ(b.batch.pieces().size(), 1U);
  EXPECT_EQ(b.gathered(), b.expected);
}

TEST(FpduBatch, NeverBorrowsWhatItIsToldToCopy) {
  Batch b{{.crc = false}};
  Buffer payload = kLarge;
  b.batch.begin(payload.size());
  b.batch.copy(payload);
  b.batch.finish();
  payload.assign(payload.size(), std::byte{0});
  EXPECT_EQ(b.gathered(), reference_fpdu({.crc = false}, kLarge));
}

TEST(FpduBatch, KeepsItsCrcRightThoughThePayloadChanges) {
  Batch b{{}};
  Buffer payload = kLarge;
  b.add({payload});
  payload.assign(payload.size(), std::byte{0});
  EXPECT_EQ(b.gathered(), b.expected);
}

TEST(FpduBatch, MixesCopiedAndBorrowedBytesUnderEveryFraming) {
  for (const bool crc : {false, true}) {
    for (const bool markers : {false, true}) {
      SCOPED_TRACE(testing::Message{} << "crc " << crc << ", markers " << markers);
      Batch b{{.crc = crc, .markers = markers, .offset = 500}};
      b.add({kSmall, kLarge, kSmall});
      b.add({kSmall});
      b.add({kLarge, kLarge});
      b.add({Bytes{kLarge}.first(2000), Bytes{kLarge}.subspan(2000)});
      EXPECT_EQ(b.gathered(), b.expected);
      EXPECT_EQ(b.batch.size(), b.expected.size());
      EXPECT_EQ(b.batch.framing().offset, 500 + b.expected.size());
    }
  }
}

TEST(FpduBatch, HasRoomUpToItsLastByte) {
  Batch b{{}, 48};
  b.add({});
  EXPECT_TRUE(b.batch.has_room(18, 0));
  EXPECT_FALSE(b.batch.has_room(19, 0));
  EXPECT_FALSE(Batch({.markers = true}, 24).batch.has_room(18, 0)) << "the marker needs room too";
}

TEST(FpduBatch, HasRoomUpToItsLastPiece) {
  Batch b{{.crc = false}, 65536, 5};
  EXPECT_FALSE(b.batch.has_room(100, 3));
  b.add({kLarge, kSmall});
  EXPECT_FALSE(b.batch.has_room(100, 1));

  Batch full{{.crc = false}, 65536, 3};
  full.add({kLarge});
  EXPECT_EQ(full.batch.pieces().size(), 3U);
}

// A short write leaves a remainder that must outlive the borrowed bytes.
TEST(FpduBatch, ExtractsAnyRange) {
  Batch b{{.crc = false}};
  b.add({kLarge});
  const std::vector<std::size_t> cuts{0, 1, 19, 20, 21, 4020, 4021, 4022, b.expected.size()};
  for (const std::size_t begin : cuts) {
    for (const std::size_t end : cuts) {
      if (end < begin) continue;
      Buffer parts;
      b.batch.for_each_part(
          begin, end, [&](Bytes part) { parts.insert(parts.end(), part.begin(), part.end()); });
      EXPECT_EQ(parts, copy_of(Bytes{b.expected}.subspan(begin, end - begin)))
          << begin << " to " << end;
    }
  }
}

}  // namespace
}  // namespace iwarp::wire
