// What a fault can do to a stream that was already in use when the fault was injected, so that no
// FaultyStream can be put before it. The link sets it, and the stream obeys.
#pragma once

#include <sys/uio.h>

#include <atomic>
#include <cstddef>
#include <span>
#include <vector>

namespace iwarp::link {

class InjectedFaults {
 public:
  void set_muted(bool muted) { is_muted_ = muted; }
  void spoil_next_crc() { spoils_crc_ = true; }

  // The data has moved to shared memory, where there is no CRC to spoil.
  void note_bypass() { is_bypassed_ = true; }
  bool is_bypassed() const { return is_bypassed_; }

  // Nothing is to be read or written, there either.
  bool mutes() const { return is_muted_.load(std::memory_order_relaxed); }

  // `write` takes pieces, and returns how many bytes of them it has written.
  template <typename Write>
  std::size_t pass(std::span<const iovec> pieces, Write write) {
    if (mutes()) [[unlikely]] {
      return 0;
    }
    if (spoils_crc_.load(std::memory_order_relaxed)) [[unlikely]] {
      return pass_spoilt(pieces, write);
    }
    return write(pieces);
  }

 private:
  // Whatever the data path writes ends with an FPDU, and so with a CRC.
  template <typename Write>
  std::size_t pass_spoilt(std::span<const iovec> pieces, Write write) {
    if (pieces.empty() || pieces.back().iov_len == 0) return write(pieces);
    std::vector<iovec> spoilt{pieces.begin(), pieces.end()};
    iovec& end = spoilt.back();
    std::byte last = ~static_cast<const std::byte*>(end.iov_base)[--end.iov_len];
    spoilt.push_back({&last, 1});

    std::size_t size = 0;
    for (const iovec& piece : pieces) size += piece.iov_len;
    const std::size_t written = write(spoilt);
    if (written == size) spoils_crc_ = false;
    return written;
  }

  std::atomic<bool> is_muted_{false};
  std::atomic<bool> spoils_crc_{false};
  std::atomic<bool> is_bypassed_{false};
};

}  // namespace iwarp::link
