// The ULPDUs of requests that wait behind one that has no receive, in order.
#pragma once

#include <vector>

#include "cm/bytes.hpp"
#include "transport/link/pool.hpp"

namespace iwarp::channels {

class SegmentQueue {
 public:
  SegmentQueue() = default;
  SegmentQueue(const SegmentQueue&) = delete;
  SegmentQueue& operator=(const SegmentQueue&) = delete;
  ~SegmentQueue() { clear(); }

  bool empty() const { return !bytes_; }
  std::size_t size_in_bytes() const { return bytes_ ? bytes_->size() - begin_ : 0; }

  void push(Bytes ulpdu) {
    if (!bytes_) bytes_ = Pool::borrow();
    if (begin_ > size_in_bytes()) {
      bytes_->erase(bytes_->begin(), bytes_->begin() + static_cast<std::ptrdiff_t>(begin_));
      begin_ = 0;
    }
    std::array<std::byte, kLengthSize> length;
    store_be<std::uint16_t>(length, 0, static_cast<std::uint16_t>(ulpdu.size()));
    bytes_->insert(bytes_->end(), length.begin(), length.end());
    bytes_->insert(bytes_->end(), ulpdu.begin(), ulpdu.end());
  }

  Bytes front() const {
    return Bytes{*bytes_}.subspan(begin_ + kLengthSize, load_be<std::uint16_t>(*bytes_, begin_));
  }

  void pop() {
    begin_ += kLengthSize + front().size();
    if (begin_ == bytes_->size()) clear();
  }

  void clear() {
    if (!bytes_) return;
    bytes_->clear();
    if (bytes_->capacity() > kMostWorthKeeping) bytes_->shrink_to_fit();
    bytes_.reset();
    begin_ = 0;
  }

 private:
  struct Storage : std::vector<std::byte> {};
  using Pool = link::Pool<Storage>;

  static constexpr std::size_t kLengthSize = 2;
  static constexpr std::size_t kMostWorthKeeping = std::size_t{1} << 20;

  Pool::Handle bytes_;  // each ULPDU follows its length
  std::size_t begin_ = 0;
};

}  // namespace iwarp::channels
