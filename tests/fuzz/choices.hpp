// Decisions drawn from a string of bytes, which a fuzzer or a seeded generator supplies. Once the
// bytes are spent every answer is 0 or no, so 0 should stand for the ordinary case.
#pragma once

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <random>
#include <vector>

#include "cm/bytes.hpp"

namespace iwarp::fuzz {

class Choices {
 public:
  explicit Choices(Bytes bytes) : rest_{bytes} {}

  bool are_spent() const { return rest_.empty(); }

  // Fewer, if they run out.
  Bytes bytes(std::size_t count) {
    const Bytes taken = rest_.first(std::min(count, rest_.size()));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }
  Bytes rest() { return bytes(rest_.size()); }

  template <std::unsigned_integral Integer = std::size_t>
  Integer up_to(std::type_identity_t<Integer> most) {
    std::uint64_t value = 0;
    for (std::uint64_t range = most; range != 0 && !rest_.empty(); range >>= 8) {
      value = value << 8 | std::to_integer<std::uint64_t>(bytes(1).front());
    }
    const bool takes_any = most == std::numeric_limits<Integer>::max();
    return static_cast<Integer>(takes_any ? value : value % (std::uint64_t{most} + 1));
  }
  template <std::unsigned_integral Integer>
  Integer any() {
    return up_to<Integer>(std::numeric_limits<Integer>::max());
  }

  bool one_in(std::size_t cases) { return up_to(cases - 1) == cases - 1; }
  bool flag() { return one_in(2); }

  template <typename Value>
  Value among(std::initializer_list<Value> values) {
    return std::data(values)[up_to(values.size() - 1)];
  }

  // Mostly `right`; once in `cases` a near miss, or any number at all.
  template <std::unsigned_integral Integer>
  Integer usually(Integer right, std::size_t cases) {
    if (!one_in(cases)) return right;
    return flag() ? any<Integer>() : static_cast<Integer>(right + up_to(16) - 8);
  }

 private:
  Bytes rest_;
};

// The standard fixes this generator's output, so a seed means the same on every machine.
inline std::vector<std::byte> draw_bytes(std::mt19937& generator, std::size_t count) {
  std::vector<std::byte> bytes(count);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(generator());
  return bytes;
}

}  // namespace iwarp::fuzz
