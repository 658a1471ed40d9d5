// Byte views, and big-endian integers within them. Callers check lengths first.
#pragma once

#include <boost/endian/conversion.hpp>
#include <cassert>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace iwarp {

using Bytes = std::span<const std::byte>;
using MutableBytes = std::span<std::byte>;

template <std::unsigned_integral Integer>
Integer load_be(Bytes bytes, std::size_t offset) {
  assert(offset + sizeof(Integer) <= bytes.size());
  Integer value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return boost::endian::big_to_native(value);
}

template <std::unsigned_integral Integer>
void store_be(MutableBytes bytes, std::size_t offset, std::type_identity_t<Integer> value) {
  assert(offset + sizeof value <= bytes.size());
  boost::endian::native_to_big_inplace(value);
  std::memcpy(bytes.data() + offset, &value, sizeof value);
}

// `mask` if the flag is set, for building bit fields.
template <std::unsigned_integral Integer>
constexpr Integer bit_if(bool flag, Integer mask) {
  return flag ? mask : Integer{0};
}

}  // namespace iwarp
