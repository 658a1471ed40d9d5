#include "transport/rds/protocol/payload.hpp"

#include "cm/copy_bytes.hpp"

namespace iwarp::rds {

void Payload::ReturnToPool::operator()(std::byte* block) const {
  pool->keep(std::unique_ptr<std::byte[]>{block}, footprint_of(size));
}

Payload PayloadPool::take(std::size_t size) {
  Payload payload;
  if (size == 0) return payload;
  const std::size_t footprint = Payload::footprint_of(size);
  std::unique_ptr<std::byte[]> block;
  if (Blocks& blocks = spare(footprint); blocks.empty()) {
    block = std::make_unique_for_overwrite<std::byte[]>(footprint);
  } else {
    block = std::move(blocks.back());
    blocks.pop_back();
    spare_bytes_ -= footprint;
  }
  payload.block_ = {block.release(), Payload::ReturnToPool{this, size}};
  return payload;
}

Payload PayloadPool::copy(Bytes bytes) {
  Payload payload = take(bytes.size());
  copy_bytes(bytes, payload.bytes());
  return payload;
}

void PayloadPool::keep(std::unique_ptr<std::byte[]> block, std::size_t footprint) {
  if (spare_bytes_ + footprint > kMostSpareBytes) return;
  spare(footprint).push_back(std::move(block));
  spare_bytes_ += footprint;
}

}  // namespace iwarp::rds
