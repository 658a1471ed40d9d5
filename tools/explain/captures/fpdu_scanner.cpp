#include "tools/explain/captures/fpdu_scanner.hpp"

#include <algorithm>

namespace iwarp::tools::captures {
namespace {

using wire::kCrcSize;
using wire::kLengthSize;
using wire::kMarkerInterval;
using wire::kMarkerSize;

constexpr unsigned kConvincingRow = 3;
constexpr std::size_t kAlignment = 4;

// Stricter than a receiver, which ignores the reserved bits.
bool looks_like_fpdu(Bytes bytes) {
  constexpr std::uint16_t kFixedBits = 0x3FF0;
  constexpr std::uint16_t kVersions = 0x0140;
  if (bytes.size() < kLengthSize + wire::kTaggedHeaderSize ||
      (load_be<std::uint16_t>(bytes, kLengthSize) & kFixedBits) != kVersions) {
    return false;
  }
  const Bytes rest = bytes.subspan(kLengthSize);
  const std::size_t size = std::min<std::size_t>(load_be<std::uint16_t>(bytes, 0), rest.size());
  const wire::Segment segment = wire::parse_segment(rest.first(size));
  if (segment.violation) return false;
  return segment.header.opcode != wire::Opcode::terminate ||
         segment.header == wire::SegmentHeader{.opcode = wire::Opcode::terminate, .msn = 1};
}

}  // namespace

void FpduScanner::start(const wire::Framing& framing) {
  framing_ = framing;
  knows_offset_ = true;
  sync_ = Sync::certain;
}

void FpduScanner::scan(Bytes bytes) {
  if (sync_ == Sync::possible && looks_like_fpdu(bytes)) lose_sync();
  const std::size_t segment_size = bytes.size();
  while (!bytes.empty()) {
    if (sync_ == Sync::lost) {
      search(bytes, bytes.size() == segment_size);
      continue;
    }
    const Bytes run = bytes.first(std::min(bytes.size(), next_run()));
    if (is_in_marker()) {
      take_marker(run);
    } else {
      take_content(run);
    }
    advance(run.size());
    bytes = bytes.subspan(run.size());
  }
}

void FpduScanner::skip(std::uint64_t size) {
  while (size != 0 && sync_ != Sync::lost && fpdu_.size != 0) {
    const std::size_t run = std::min<std::uint64_t>(size, next_run());
    fpdu_.whole = false;
    advance(run);
    size -= run;
  }
  if (size == 0) return;
  lose_sync();
  framing_.offset += size;
}

// Drops the bytes in front of the first thing that looks like an FPDU.
void FpduScanner::search(Bytes& bytes, bool at_segment_start) {
  const std::size_t stride = knows_offset_ ? kAlignment : 1;
  std::size_t at = (stride - framing_.offset % stride) % stride;
  while (at < bytes.size() && !looks_like_fpdu(bytes.subspan(at))) at += stride;
  at = std::min(at, bytes.size());
  missed_some_ |= at != 0;
  framing_.offset += at;
  bytes = bytes.subspan(at);
  if (bytes.empty()) return;

  const bool follows_marker = framing_.markers && framing_.offset % kMarkerInterval == kMarkerSize;
  if (follows_marker) fpdu_.crc.add(std::array<std::byte, kMarkerSize>{});
  const bool leads_segment = at_segment_start && at <= (follows_marker ? kMarkerSize : 0);
  sync_ = leads_segment ? Sync::likely : Sync::possible;
}

bool FpduScanner::is_in_marker() const {
  return framing_.markers && framing_.offset % kMarkerInterval < kMarkerSize;
}

// How many of the coming bytes belong to one field: a marker, the length, the ULPDU or the CRC.
std::size_t FpduScanner::next_run() const {
  const std::size_t in_interval = framing_.offset % kMarkerInterval;
  if (is_in_marker()) return kMarkerSize - in_interval;
  std::size_t field_end = kLengthSize;
  if (fpdu_.size != 0) {
    field_end = fpdu_.seen < fpdu_.size - kCrcSize ? fpdu_.size - kCrcSize : fpdu_.size;
  }
  const std::size_t run = field_end - fpdu_.seen;
  return framing_.markers ? std::min(run, kMarkerInterval - in_interval) : run;
}

void FpduScanner::take_marker(Bytes run) {
  const std::size_t at = framing_.offset % kMarkerInterval;
  std::ranges::copy(run, marker_.begin() + at);
  fpdu_.crc.add(run);
  if (at + run.size() < kMarkerSize || !fpdu_.whole) return;
  // One between two FPDUs belongs to the second, and points nowhere.
  const std::uint64_t distance = fpdu_.seen == 0 ? 0 : framing_.offset - at - fpdu_.length_field;
  fpdu_.bad_marker |=
      (load_be<std::uint16_t>(marker_, 2) & ~3U) != static_cast<std::uint16_t>(distance);
}

void FpduScanner::take_content(Bytes run) {
  if (fpdu_.seen == 0) fpdu_.length_field = framing_.offset;
  if (fpdu_.size != 0 && fpdu_.seen >= fpdu_.size - kCrcSize) {
    std::ranges::copy(run, fpdu_.crc_field.end() - (fpdu_.size - fpdu_.seen));
    return;
  }
  if (!fpdu_.whole) return;
  // Without the MPA frames, a right CRC is what shows that CRCs are in use.
  if (framing_.crc || sync_ != Sync::certain) fpdu_.crc.add(run);
  const Bytes kept = run.first(std::min(run.size(), fpdu_.head.size() - fpdu_.head_size));
  std::ranges::copy(kept, fpdu_.head.begin() + fpdu_.head_size);
  fpdu_.head_size += kept.size();
}

void FpduScanner::advance(std::size_t size) {
  if (!is_in_marker()) fpdu_.seen += size;
  framing_.offset += size;
  if (fpdu_.size == 0 && fpdu_.seen == kLengthSize) {
    fpdu_.size = wire::fpdu_size({}, load_be<std::uint16_t>(fpdu_.head, 0));
  } else if (fpdu_.size != 0 && fpdu_.seen == fpdu_.size) {
    finish_fpdu();
  }
}

void FpduScanner::finish_fpdu() {
  const std::uint32_t crc_field =
      fpdu_.whole ? boost::endian::endian_reverse(load_be<std::uint32_t>(fpdu_.crc_field, 0)) : 0;
  const bool was_summed = fpdu_.whole && (framing_.crc || sync_ != Sync::certain);
  if (was_summed && crc_field == fpdu_.crc.value() && crc_field != 0) {
    framing_.crc = is_fpdu_stream_ = true;
    sync_ = Sync::certain;
  } else if (was_summed && framing_.crc && crc_field != fpdu_.crc.value()) {
    return lose_sync(wire::kBadCrc);
  }
  if (fpdu_.bad_marker) return lose_sync(wire::kBadMarker);
  // A sender that uses no CRCs leaves the field zero, as a rule.
  if (sync_ == Sync::possible && (!fpdu_.whole || crc_field != 0)) return lose_sync();

  const std::size_t ulpdu_size = load_be<std::uint16_t>(fpdu_.head, 0);
  const Bytes head = std::span{fpdu_.head}.subspan(
      kLengthSize, std::min(ulpdu_size, fpdu_.head_size - kLengthSize));
  const wire::Segment segment = wire::parse_segment(head);
  if (segment.violation == wire::kSegmentTooShort && !fpdu_.whole) {
    missed_some_ = true;
  } else if (segment.violation) {
    return lose_sync(segment.violation);
  } else {
    is_fpdu_stream_ |=
        ++in_a_row_ >= kConvincingRow || segment.header.opcode == wire::Opcode::terminate;
    if (sync_ == Sync::certain) longest_fpdu_ = std::max(longest_fpdu_, fpdu_.size);
    sink_.take_segment(segment);
  }
  sync_ = std::max(sync_, Sync::likely);
  fpdu_ = {};
}

// The sender is blamed only where the framing was beyond doubt.
void FpduScanner::lose_sync(std::optional<wire::Violation> cause) {
  if (cause && sync_ == Sync::certain) sink_.take_violation(*cause);
  sync_ = Sync::lost;
  missed_some_ = true;
  in_a_row_ = 0;
  fpdu_ = {};
}

}  // namespace iwarp::tools::captures
