// The RDMAP messages that have fields of their own. Each is exactly kSize bytes after the DDP
// header, and parse() gives nothing for any other size.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "cm/bytes.hpp"
#include "iwarp/stag.hpp"

namespace iwarp::wire {

// RFC 5040 section 4.4.
struct ReadRequest {
  static constexpr std::size_t kSize = 28;

  Stag sink_stag{};
  std::uint64_t sink_offset = 0;
  std::uint32_t size = 0;
  Stag source_stag{};
  std::uint64_t source_offset = 0;

  static std::optional<ReadRequest> parse(Bytes in);
  std::array<std::byte, kSize> emit() const;
  bool operator==(const ReadRequest&) const = default;
};

// RFC 7306 section 6.
inline constexpr std::size_t kImmediateSize = 8;

// RFC 7306 section 5.2.1.
struct AtomicRequest {
  static constexpr std::size_t kSize = 52;
  enum class Operation : std::uint8_t { fetch_add = 0, compare_swap = 2 };

  Operation operation = Operation::fetch_add;
  std::uint32_t id = 0;
  Stag stag{};
  std::uint64_t offset = 0;
  std::uint64_t data = 0;  // to add or to swap in
  std::uint64_t data_mask = 0;
  std::uint64_t compare = 0;
  std::uint64_t compare_mask = ~std::uint64_t{0};

  static std::optional<AtomicRequest> parse(Bytes in);
  std::array<std::byte, kSize> emit() const;
  bool operator==(const AtomicRequest&) const = default;
};

// RFC 7306 section 5.2.2.
struct AtomicResponse {
  static constexpr std::size_t kSize = 12;

  std::uint32_t id = 0;
  std::uint64_t original = 0;

  static std::optional<AtomicResponse> parse(Bytes in);
  std::array<std::byte, kSize> emit() const;
  bool operator==(const AtomicResponse&) const = default;
};

}  // namespace iwarp::wire
