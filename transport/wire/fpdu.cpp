#include "transport/wire/fpdu.hpp"

#include <algorithm>

#include "transport/wire/crc32c.hpp"

namespace iwarp::wire {
namespace {

constexpr std::size_t kMinMulpdu = 128;

// A marker between two FPDUs belongs to the second.
std::size_t leading_marker(const Framing& framing) {
  return framing.markers && framing.offset % kMarkerInterval == 0 ? kMarkerSize : 0;
}

bool crc_is_good(Bytes fpdu) {
  Crc32c crc;
  crc.add(fpdu.first(fpdu.size() - kCrcSize));
  // The one little-endian field in iWARP.
  return crc.value() ==
         boost::endian::endian_reverse(load_be<std::uint32_t>(fpdu, fpdu.size() - kCrcSize));
}

// Closes the gaps that markers leave after the length field. False if one points elsewhere.
bool strip_markers(const Framing& framing, MutableBytes fpdu) {
  const auto pointer_at = [fpdu](std::size_t at) {
    return load_be<std::uint16_t>(fpdu, at + 2) & ~std::size_t{3};
  };
  const std::size_t length_field = leading_marker(framing);
  if (length_field != 0 && pointer_at(0) != 0) return false;
  std::size_t marker = kMarkerInterval - framing.offset % kMarkerInterval;
  for (std::size_t end = marker; marker < fpdu.size(); marker += kMarkerInterval) {
    // The longest FPDUs that can be received overflow the 16-bit pointer.
    if (pointer_at(marker) != static_cast<std::uint16_t>(marker - length_field)) return false;
    const std::size_t run = std::min(kMarkerInterval, fpdu.size() - marker) - kMarkerSize;
    std::memmove(fpdu.data() + end, fpdu.data() + marker + kMarkerSize, run);
    end += run;
  }
  return true;
}

}  // namespace

std::size_t fpdu_size(const Framing& framing, std::size_t ulpdu_size) {
  const std::size_t content = kLengthSize + ulpdu_size + padding_for(ulpdu_size) + kCrcSize;
  if (!framing.markers) return content;
  constexpr std::size_t kRun = kMarkerInterval - kMarkerSize;
  const std::size_t before_first =
      (kMarkerInterval - framing.offset % kMarkerInterval) % kMarkerInterval;
  const std::size_t after_first = content - std::min(content, before_first);
  return content + kMarkerSize * ((after_first + kRun - 1) / kRun);
}

std::size_t mulpdu(std::size_t segment_size, bool markers) {
  std::size_t overhead = kLengthSize + kCrcSize + segment_size % 4;
  if (markers) overhead += kMarkerSize * ((segment_size + kMarkerInterval - 1) / kMarkerInterval);
  return std::clamp(segment_size - std::min(segment_size, overhead), kMinMulpdu, kMaxUlpdu);
}

Fpdu parse_fpdu(const Framing& framing, MutableBytes stream) {
  const std::size_t length_field = leading_marker(framing);
  if (stream.size() < length_field + kLengthSize) return {};
  const std::size_t ulpdu_size = load_be<std::uint16_t>(stream, length_field);
  const std::size_t size = fpdu_size(framing, ulpdu_size);
  if (stream.size() < size) return {};

  const MutableBytes fpdu = stream.first(size);
  if (framing.crc && !crc_is_good(fpdu)) return {.size = size, .violation = kBadCrc};
  if (framing.markers && !strip_markers(framing, fpdu)) {
    return {.size = size, .violation = kBadMarker};
  }
  return {.size = size, .ulpdu = fpdu.subspan(length_field + kLengthSize, ulpdu_size)};
}

}  // namespace iwarp::wire
