#include "transport/wire/crc32c.hpp"

#include <isa-l/crc.h>

namespace iwarp::wire {

void Crc32c::add(Bytes bytes) {
  // ISA-L only reads the buffer, but does not say so.
  auto* data = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
  state_ = crc32_iscsi(data, static_cast<int>(bytes.size()), state_);
}

}  // namespace iwarp::wire
