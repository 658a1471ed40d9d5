#include "tools/explain/captures/infiniband/duplicate_filter.hpp"

namespace iwarp::tools::captures::ib {

std::uint64_t hash_of(const Packet& packet) {
  std::uint64_t hash = hash_with(packet.source.hash() * 3, packet.destination.hash());
  hash = hash_with(hash, std::uint64_t{packet.qp} << 32 | packet.psn << 8 | packet.opcode);
  return hash_with(hash, std::uint64_t{packet.source_qp} << 32 | std::uint32_t{packet.ip_id} << 16 |
                             static_cast<std::uint32_t>(packet.syndrome) << 8 | packet.code);
}

bool DuplicateFilter::has_seen(std::uint64_t hash, Timestamp time,
                               std::chrono::nanoseconds window) {
  constexpr std::size_t bucket_count = 8192;
  if (buckets_.empty()) buckets_.resize(bucket_count);
  auto& bucket = buckets_[hash % bucket_count];
  for (const Entry& entry : bucket) {
    if (entry.hash == hash && std::chrono::abs(time - entry.time) <= window) return true;
  }
  bucket = {Entry{hash, time}, bucket[0], bucket[1], bucket[2]};
  return false;
}

}  // namespace iwarp::tools::captures::ib
