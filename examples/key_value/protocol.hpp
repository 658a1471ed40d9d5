// What the key-value server and its clients say to each other. Sends carry only these short
// messages, one request at a time. Values move by RDMA Read:
//
//   get   The reply names a window onto the value. The client Reads it, and then closes the window
//         with an empty Send with Invalidate.
//   put   The request names the client's copy. The server Reads it, and then replies.
#pragma once

#include <algorithm>
#include <array>
#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <iwarp/iwarp.hpp>
#include <span>
#include <stdexcept>
#include <string>

namespace kv {

inline constexpr std::size_t kMaxKeySize = 250;
inline constexpr std::size_t kMaxValueSize = std::size_t{16} << 20;

// A Read's target needs remote write access on an iWARP adapter.
inline constexpr iwarp::Access kReadTarget{.local_write = true, .remote_write = true};

enum class Type : std::uint8_t {
  // Requests. `stats` is answered as `get` is, with a text.
  get,
  put,
  erase,
  stats,
  // Replies.
  ok,
  missing,
  full,
};

// On the wire: the type, the size in 4 bytes with the highest first, the address, and the key.
struct Message {
  static constexpr std::size_t kHeaderSize = 5 + iwarp::RemoteAddress::kBytes;
  static constexpr std::size_t kMaxSize = kHeaderSize + kMaxKeySize;
  using Buffer = std::array<std::byte, kMaxSize>;

  Type type = Type::ok;
  std::uint32_t value_size = 0;
  iwarp::RemoteAddress value{};
  std::string key{};

  static Message parse(std::span<const std::byte> bytes) {
    if (bytes.size() < kHeaderSize) throw std::runtime_error{"a message is too short"};
    const auto* text = reinterpret_cast<const unsigned char*>(bytes.data());
    return {
        .type = Type{text[0]},
        .value_size = boost::endian::load_big_u32(text + 1),
        .value = iwarp::RemoteAddress::from_bytes(bytes.subspan(5, iwarp::RemoteAddress::kBytes)),
        .key = std::string(text + kHeaderSize, text + bytes.size())};
  }

  // Inlined, so that it needs no registered memory.
  void send(iwarp::QueuePair& queue_pair) const {
    Buffer bytes{static_cast<std::byte>(type)};
    boost::endian::store_big_u32(reinterpret_cast<unsigned char*>(&bytes[1]), value_size);
    std::ranges::copy(value.to_bytes(), &bytes[5]);
    std::ranges::copy(std::as_bytes(std::span{key}), &bytes[kHeaderSize]);
    const iwarp::Slice whole{.address = reinterpret_cast<std::uintptr_t>(bytes.data()),
                             .length = static_cast<std::uint32_t>(kHeaderSize + key.size())};
    queue_pair.post(iwarp::SendRequest{.local = {&whole, 1}, .inlined = true});
  }
};

// For both ends.
inline constexpr iwarp::QueueSizes kQueueSizes{
    .sends = 8, .receives = 1, .inline_bytes = Message::kMaxSize};

}  // namespace kv
