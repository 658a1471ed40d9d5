#include "transport/wire/fpdu_batch.hpp"

#include <algorithm>
#include <array>

#include "transport/wire/crc32c.hpp"

#include "transport/system/tsan.hpp"

namespace iwarp::wire {
namespace {

// Below this, a copy is cheaper than two more entries in the kernel's gather list.
constexpr std::size_t kWorthBorrowing = 1024;

Bytes bytes_of(const iovec& piece) {
  return {static_cast<const std::byte*>(piece.iov_base), piece.iov_len};
}

}  // namespace

bool FpduBatch::has_room(std::size_t ulpdu_size, std::size_t borrows) const {
  // Counting borrowed bytes too keeps a batch small enough to stay in the cache.
  return size_ + fpdu_size(framing_, ulpdu_size) <= storage_.size() &&
         piece_count_ + 2 * borrows + 1 <= pieces_.size();
}

void FpduBatch::begin(std::size_t ulpdu_size) {
  padding_ = padding_for(ulpdu_size);
  start_ = stored_;
  length_field_ = framing_.offset;
  mark_if_due();
  length_field_ = framing_.offset;
  std::array<std::byte, kLengthSize> length{};
  store_be<std::uint16_t>(length, 0, static_cast<std::uint16_t>(ulpdu_size));
  store(length);
}

void FpduBatch::copy(Bytes bytes) {
  while (!bytes.empty()) {
    mark_if_due();
    const std::size_t run =
        framing_.markers
            ? std::min(bytes.size(), kMarkerInterval - framing_.offset % kMarkerInterval)
            : bytes.size();
    store(bytes.first(run));
    bytes = bytes.subspan(run);
  }
}

void FpduBatch::borrow(Bytes bytes) {
  // The program may change the bytes at any time, and the CRC must be of what is sent.
  if (framing_.crc || framing_.markers || bytes.size() < kWorthBorrowing) {
    copy(bytes);
    return;
  }
  add_piece(bytes);
}

void FpduBatch::finish() {
  std::array<std::byte, kCrcSize> word{};
  copy(std::span{word}.first(padding_));
  mark_if_due();
  if (framing_.crc) {
    Crc32c crc;
    crc.add(storage_.subspan(start_, stored_ - start_));
    store_be<std::uint32_t>(word, 0, boost::endian::endian_reverse(crc.value()));
  }
  store(word);
}

void FpduBatch::mark_if_due() {
  if (!framing_.markers || framing_.offset % kMarkerInterval != 0) return;
  std::array<std::byte, kMarkerSize> marker{};
  store_be<std::uint16_t>(marker, 2, static_cast<std::uint16_t>(framing_.offset - length_field_));
  store(marker);
}

void FpduBatch::store(Bytes bytes) {
  const MutableBytes place = storage_.subspan(stored_, bytes.size());
  dma_copy(place.data(), bytes.data(), bytes.size());
  stored_ += bytes.size();
  add_piece(place);
}

void FpduBatch::add_piece(Bytes bytes) {
  framing_.offset += bytes.size();
  size_ += bytes.size();
  if (piece_count_ != 0) {
    iovec& last = pieces_[piece_count_ - 1];
    if (std::to_address(bytes_of(last).end()) == bytes.data()) {
      last.iov_len += bytes.size();
      return;
    }
  }
  pieces_[piece_count_++] = {const_cast<std::byte*>(bytes.data()), bytes.size()};
}

std::vector<std::byte> frame(const Framing& framing, Bytes ulpdu) {
  std::vector<std::byte> fpdu(fpdu_size(framing, ulpdu.size()));
  std::array<iovec, 1> piece{};
  FpduBatch batch{framing, fpdu, piece};
  batch.begin(ulpdu.size());
  batch.copy(ulpdu);
  batch.finish();
  return fpdu;
}

}  // namespace iwarp::wire
