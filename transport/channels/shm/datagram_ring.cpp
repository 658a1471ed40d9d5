#include "transport/channels/shm/datagram_ring.hpp"

#include <algorithm>

namespace iwarp::channels::shm {
namespace {

// Each look takes the counter's cache line from the reader.
constexpr std::uint32_t kSlotsPerLook = 32;

}  // namespace

DatagramWriter::Result DatagramWriter::write(const wire::DatagramHeader& header,
                                             const core::ResolvedList& payload,
                                             std::uint32_t streamed) {
  const auto is_awake = [this] { return load(reader_.is_awake, std::memory_order_relaxed) != 0; };
  if (!is_mapped(memory_) || !is_awake()) return Result::use_stream;
  std::uint32_t size = wire::DatagramHeader::kSize;
  for (const core::Resolved& part : payload) size += static_cast<std::uint32_t>(part.memory.size());

  if (ring_.written() % kSlotsPerLook == 0) ring_.note_taken(load(reader_.requests_taken));
  std::optional<MutableBytes> room = ring_.reserve(size);
  if (!room && ring_.note_taken(load(reader_.requests_taken))) room = ring_.reserve(size);
  if (!room) return Result::use_stream;

  std::byte* out = std::ranges::copy(header.emit(), room->data()).out;
  for (const core::Resolved& part : payload) out = std::ranges::copy(part.memory, out).out;
  ring_.publish({.requests_taken = streamed, .size = size});
  usage_ += size;
  full_fence();
  return is_awake() ? Result::written : Result::must_ring;
}

bool DatagramWriter::release_pages() {
  ring_.note_taken(load(reader_.requests_taken));
  if (!ring_.is_empty()) return false;
  shm::release_pages(ring_.memory());
  usage_ = 0;
  return true;
}

std::optional<wire::Datagram> DatagramReader::next() const {
  const std::optional<Bytes> bytes = ring_.payload(ring_.header());
  return bytes ? wire::Datagram::parse(*bytes) : std::nullopt;
}

void DatagramReader::pop() {
  ring_.pop();
  store(own_.requests_taken, ring_.taken());
}

void DatagramReader::fall_asleep() {
  store(own_.is_awake, 0, std::memory_order_relaxed);
  full_fence();
}

}  // namespace iwarp::channels::shm
