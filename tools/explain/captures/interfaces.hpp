// libpcap refuses a pcapng file whose interfaces differ in link type or snap length, as those of
// dumpcap and mergecap often do. This gives them the same values on the way in, and keeps the real
// link types.
#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "cm/bytes.hpp"

namespace iwarp::tools::captures {

class Interfaces {
 public:
  // Sees all of the file, in order. Leaves anything but pcapng as it is.
  void normalise(MutableBytes bytes);

  // The link type of the next packet, as the file numbers it. Nothing unless the file is pcapng.
  std::optional<int> take_link_type();

 private:
  std::uint32_t field(std::size_t offset, std::size_t size) const;
  void take_header_byte(std::byte& byte);
  void begin_block();

  std::array<std::byte, 12> header_{};  // type, length, and the first word of the body
  std::uint64_t offset_ = 0;            // in the block
  std::uint64_t block_size_ = 0;
  bool big_endian_ = false;
  bool has_section_ = false;
  bool has_given_up_ = false;
  std::vector<int> of_interfaces_;
  std::deque<int> of_packets_;
};

}  // namespace iwarp::tools::captures
