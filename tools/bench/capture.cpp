#include "tools/bench/capture.hpp"

#include <algorithm>
#include <cstdint>
#include <initializer_list>

namespace iwarp::tools::bench {
namespace {

constexpr std::uint32_t kSnapLength = 128;
constexpr std::uint32_t kPathMtu = 1024;
constexpr std::uint32_t kPacketsPerWrite = 4;

class CaptureWriter {
 public:
  CaptureWriter() { append({0xA1B2C3D4, 0x00020004, 0, 0, kSnapLength, 1}); }

  // `header` follows the base transport header.
  void add(bool is_answer, std::uint32_t queue_pair, std::uint32_t opcode, std::uint32_t psn,
           std::initializer_list<std::uint32_t> header) {
    const auto udp_size =
        static_cast<std::uint32_t>(8 + 12 + 4 * header.size() + (is_answer ? 0 : kPathMtu) + 4);
    const std::uint32_t size = 14 + 20 + udp_size;
    const std::uint32_t kept = std::min(size, kSnapLength);
    ++packets_;
    append({packets_ / 1'000'000, packets_ % 1'000'000, kept, size});
    const std::size_t start = file.size();
    file.append(12, '\x02').append({'\x08', '\0'});
    append({0x45020000 | (20 + udp_size), packets_ << 16 | 0x4000, 0x40110000,
            is_answer ? 0xC0000202 : 0xC0000201, is_answer ? 0xC0000201 : 0xC0000202});
    append({(0xC000 + queue_pair) << 16 | 4791, udp_size << 16});
    append({opcode << 24 | 0xFFFF, (is_answer ? 0x100 : 0x200) + queue_pair, psn});
    append(header);
    file.resize(start + kept);
  }

  std::string file;

 private:
  void append(std::initializer_list<std::uint32_t> words) {
    for (const std::uint32_t word : words) {
      for (int shift = 24; shift >= 0; shift -= 8) file += static_cast<char>(word >> shift);
    }
  }

  std::uint32_t packets_ = 0;
};

}  // namespace

std::string roce_capture(std::uint32_t writes) {
  enum Opcode : std::uint8_t { first = 6, middle = 7, last = 8, acknowledge = 17 };
  CaptureWriter capture;
  for (std::uint32_t write = 0; write < writes; ++write) {
    const std::uint32_t psn = write * kPacketsPerWrite;
    for (std::uint32_t queue_pair = 0; queue_pair < kCapturedQueuePairs; ++queue_pair) {
      capture.add(false, queue_pair, first, psn, {0, 0x10000, 7, kPacketsPerWrite * kPathMtu});
      capture.add(false, queue_pair, middle, psn + 1, {});
      capture.add(false, queue_pair, middle, psn + 2, {});
      capture.add(false, queue_pair, last, psn + 3, {});
      capture.add(true, queue_pair, acknowledge, psn + 3, {0x1F000000 | (write + 1)});
    }
  }
  return std::move(capture.file);
}

}  // namespace iwarp::tools::bench
