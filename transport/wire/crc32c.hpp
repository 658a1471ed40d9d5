// The CRC of an FPDU: CRC32c as in iSCSI (RFC 5044 section 4.4).
#pragma once

#include <cstdint>

#include "cm/bytes.hpp"

namespace iwarp::wire {

class Crc32c {
 public:
  // At most one FPDU's worth of bytes at a time.
  void add(Bytes bytes);
  std::uint32_t value() const { return ~state_; }

 private:
  std::uint32_t state_ = 0xFFFFFFFF;
};

}  // namespace iwarp::wire
