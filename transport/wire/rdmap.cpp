#include "transport/wire/rdmap.hpp"

namespace iwarp::wire {

std::optional<ReadRequest> ReadRequest::parse(Bytes in) {
  if (in.size() != kSize) return std::nullopt;
  return ReadRequest{.sink_stag = Stag{load_be<std::uint32_t>(in, 0)},
                     .sink_offset = load_be<std::uint64_t>(in, 4),
                     .size = load_be<std::uint32_t>(in, 12),
                     .source_stag = Stag{load_be<std::uint32_t>(in, 16)},
                     .source_offset = load_be<std::uint64_t>(in, 20)};
}

std::array<std::byte, ReadRequest::kSize> ReadRequest::emit() const {
  std::array<std::byte, kSize> out{};
  store_be<std::uint32_t>(out, 0, static_cast<std::uint32_t>(sink_stag));
  store_be<std::uint64_t>(out, 4, sink_offset);
  store_be<std::uint32_t>(out, 12, size);
  store_be<std::uint32_t>(out, 16, static_cast<std::uint32_t>(source_stag));
  store_be<std::uint64_t>(out, 20, source_offset);
  return out;
}

std::optional<AtomicRequest> AtomicRequest::parse(Bytes in) {
  if (in.size() != kSize) return std::nullopt;
  const auto operation = static_cast<Operation>(load_be<std::uint32_t>(in, 0) & 0xF);
  if (operation != Operation::fetch_add && operation != Operation::compare_swap)
    return std::nullopt;
  return AtomicRequest{.operation = operation,
                       .id = load_be<std::uint32_t>(in, 4),
                       .stag = Stag{load_be<std::uint32_t>(in, 8)},
                       .offset = load_be<std::uint64_t>(in, 12),
                       .data = load_be<std::uint64_t>(in, 20),
                       .data_mask = load_be<std::uint64_t>(in, 28),
                       .compare = load_be<std::uint64_t>(in, 36),
                       .compare_mask = load_be<std::uint64_t>(in, 44)};
}

std::array<std::byte, AtomicRequest::kSize> AtomicRequest::emit() const {
  std::array<std::byte, kSize> out{};
  store_be<std::uint32_t>(out, 0, static_cast<std::uint32_t>(operation));
  store_be<std::uint32_t>(out, 4, id);
  store_be<std::uint32_t>(out, 8, static_cast<std::uint32_t>(stag));
  store_be<std::uint64_t>(out, 12, offset);
  store_be<std::uint64_t>(out, 20, data);
  store_be<std::uint64_t>(out, 28, data_mask);
  store_be<std::uint64_t>(out, 36, compare);
  store_be<std::uint64_t>(out, 44, compare_mask);
  return out;
}

std::optional<AtomicResponse> AtomicResponse::parse(Bytes in) {
  if (in.size() != kSize) return std::nullopt;
  return AtomicResponse{.id = load_be<std::uint32_t>(in, 0),
                        .original = load_be<std::uint64_t>(in, 4)};
}

std::array<std::byte, AtomicResponse::kSize> AtomicResponse::emit() const {
  std::array<std::byte, kSize> out{};
  store_be<std::uint32_t>(out, 0, id);
  store_be<std::uint64_t>(out, 4, original);
  return out;
}

}  // namespace iwarp::wire
