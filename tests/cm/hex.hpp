// Bytes written the way RFCs and packet dumps write them.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "cm/bytes.hpp"

namespace iwarp::test {

using Buffer = std::vector<std::byte>;

// "0011c140 aa bb Z(12)": pairs of digits, with spaces anywhere between them. Z(n) is n zero bytes.
inline Buffer hex(std::string_view text) {
  const auto number = [text](std::size_t at, std::size_t digits, int base) {
    const std::string_view part = text.substr(at, digits);
    std::size_t value = 0;
    const auto [end, error] = std::from_chars(part.data(), part.data() + part.size(), value, base);
    if (part.size() != digits || error != std::errc{} || end != part.data() + part.size()) {
      throw std::invalid_argument{"not hex: " + std::string{text.substr(at)}};
    }
    return value;
  };
  Buffer bytes;
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] == ' ') {
      ++at;
    } else if (text.substr(at).starts_with("Z(")) {
      const std::size_t close = text.find(')', at);
      bytes.resize(bytes.size() + number(at + 2, close - at - 2, 10));
      at = close + 1;
    } else {
      bytes.push_back(static_cast<std::byte>(number(at, 2, 16)));
      at += 2;
    }
  }
  return bytes;
}

inline Buffer copy_of(Bytes bytes) { return {bytes.begin(), bytes.end()}; }

inline Buffer ascii(std::string_view text) { return copy_of(std::as_bytes(std::span{text})); }

// Its period is prime, so bytes that slip by a word or a marker interval do not compare equal.
inline Buffer pattern(std::size_t size) {
  Buffer bytes(size);
  std::size_t done = 0;
  for (; done < size && done < 251; ++done) bytes[done] = static_cast<std::byte>(1 + done);
  // Under a sanitizer, megabytes take seconds one byte at a time.
  for (; done < size; done *= 2)
    std::memcpy(&bytes[done], bytes.data(), std::min(done, size - done));
  return bytes;
}

template <typename... Parts>
Buffer join(const Parts&... parts) {
  Buffer bytes;
  (bytes.insert(bytes.end(), parts.begin(), parts.end()), ...);
  return bytes;
}

}  // namespace iwarp::test
