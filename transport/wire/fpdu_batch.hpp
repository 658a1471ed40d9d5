// Frames ULPDUs into a gather list, so that many FPDUs leave in one system call and, without
// CRCs, large payloads leave from where they are.
#pragma once

#include <sys/uio.h>

#include <algorithm>
#include <span>
#include <vector>

#include "transport/wire/fpdu.hpp"

namespace iwarp::wire {

class FpduBatch {
 public:
  // Headers and copied payloads go to `storage`, and the list to `pieces`.
  FpduBatch(const Framing& framing, MutableBytes storage, std::span<iovec> pieces)
      : framing_{framing}, storage_{storage}, pieces_{pieces} {}

  // Whether an FPDU fits for which borrow() is called up to `borrows` times.
  bool has_room(std::size_t ulpdu_size, std::size_t borrows) const;

  // An FPDU is begin(), then exactly `ulpdu_size` bytes, then finish().
  void begin(std::size_t ulpdu_size);
  void copy(Bytes bytes);
  // Like copy(), but the bytes must stay readable until the batch is sent.
  void borrow(Bytes bytes);
  void finish();

  std::span<const iovec> pieces() const { return pieces_.first(piece_count_); }
  std::size_t size() const { return size_; }
  // The framing of whatever follows the batch.
  const Framing& framing() const { return framing_; }

  // Gives `take` the bytes from `begin` up to `end`, piece by piece.
  template <typename Take>
  void for_each_part(std::size_t begin, std::size_t end, Take take) const {
    std::size_t position = 0;
    for (const iovec& piece : pieces()) {
      const std::size_t from = std::clamp(begin, position, position + piece.iov_len);
      const std::size_t to = std::clamp(end, position, position + piece.iov_len);
      if (from != to)
        take(Bytes{static_cast<const std::byte*>(piece.iov_base) + (from - position), to - from});
      position += piece.iov_len;
    }
  }

 private:
  void mark_if_due();
  void store(Bytes bytes);
  void add_piece(Bytes bytes);

  Framing framing_;
  MutableBytes storage_;
  std::span<iovec> pieces_;
  std::size_t stored_ = 0;
  std::size_t piece_count_ = 0;
  std::size_t size_ = 0;

  // The FPDU being built.
  std::size_t padding_ = 0;
  std::uint64_t length_field_ = 0;  // its offset in the stream
  std::size_t start_ = 0;           // where it begins in the storage
};

// One FPDU, whole.
std::vector<std::byte> frame(const Framing& framing, Bytes ulpdu);

}  // namespace iwarp::wire
