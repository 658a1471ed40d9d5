// RFC 5044's framing done a byte and a bit at a time, to hold the fast code against.
#pragma once

#include "tests/cm/hex.hpp"
#include "transport/wire/fpdu.hpp"

namespace iwarp::test {

inline std::uint32_t reference_crc(Bytes bytes) {
  std::uint32_t crc = 0xFFFFFFFF;
  for (const std::byte byte : bytes) {
    crc ^= std::to_integer<std::uint32_t>(byte);
    for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) != 0 ? 0x82F63B78 : 0);
  }
  return ~crc;
}

inline Buffer reference_fpdu(const wire::Framing& framing, Bytes ulpdu) {
  Buffer out;
  const auto put = [&out](std::size_t value) { out.push_back(static_cast<std::byte>(value)); };
  const auto mark_if_due = [&](std::size_t pointer) {
    if (!framing.markers || (framing.offset + out.size()) % 512 != 0) return;
    for (const int shift : {24, 16, 8, 0}) put((pointer & 0xFFFF) >> shift);
  };

  mark_if_due(0);
  const std::size_t length_field = out.size();
  put(ulpdu.size() >> 8);
  put(ulpdu.size());
  for (const std::byte byte : ulpdu) {
    mark_if_due(out.size() - length_field);
    out.push_back(byte);
  }
  while (out.size() % 4 != 0) put(0);
  mark_if_due(out.size() - length_field);
  const std::uint32_t crc = framing.crc ? reference_crc(out) : 0;
  for (const int shift : {0, 8, 16, 24}) put(crc >> shift);
  return out;
}

}  // namespace iwarp::test
