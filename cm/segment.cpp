#include "cm/segment.hpp"

#include <algorithm>

#include "cm/internet_checksum.hpp"

namespace iwarp::cm {
namespace {

constexpr std::size_t kFixedTcpHeaderSize = 20;
constexpr std::size_t kChecksumOffset = 16;
constexpr std::uint8_t kTcpProtocol = 6;
constexpr std::uint16_t kDefaultMss = 536;  // RFC 9293 section 3.7.1

constexpr std::uint8_t kFinFlag = 0x01;
constexpr std::uint8_t kSynFlag = 0x02;
constexpr std::uint8_t kRstFlag = 0x04;
constexpr std::uint8_t kPushFlag = 0x08;
constexpr std::uint8_t kAckFlag = 0x10;

constexpr std::uint8_t kEndOfOptions = 0;
constexpr std::uint8_t kNoOperation = 1;
constexpr std::uint8_t kMssOption = 2;
constexpr std::uint8_t kWindowScaleOption = 3;
constexpr std::uint8_t kSackPermittedOption = 4;
constexpr std::uint8_t kTimestampsOption = 8;
constexpr std::uint8_t kLargestWindowScale = 14;  // RFC 7323 section 2.3

void parse_option(Bytes option, TcpSegment& segment) {
  const auto is = [&](std::uint8_t kind, std::size_t size) {
    return load_be<std::uint8_t>(option, 0) == kind && option.size() == size;
  };
  if (is(kTimestampsOption, 10)) {
    segment.timestamps = {load_be<std::uint32_t>(option, 2), load_be<std::uint32_t>(option, 6)};
  }
  if (!segment.syn) return;
  if (is(kMssOption, 4)) segment.mss = load_be<std::uint16_t>(option, 2);
  if (is(kWindowScaleOption, 3)) {
    segment.window_scale = std::min(load_be<std::uint8_t>(option, 2), kLargestWindowScale);
  }
  if (is(kSackPermittedOption, 2)) segment.sack_permitted = true;
}

// A malformed option hides those behind it.
void parse_options(Bytes options, TcpSegment& segment) {
  while (options.size() >= 2) {
    const auto kind = load_be<std::uint8_t>(options, 0);
    if (kind == kNoOperation) {
      options = options.subspan(1);
      continue;
    }
    const std::size_t size = load_be<std::uint8_t>(options, 1);
    if (kind == kEndOfOptions || size < 2 || size > options.size()) return;
    parse_option(options.first(size), segment);
    options = options.subspan(size);
  }
}

// Each is padded in front to whole words.
void emit_options(const TcpSegment& segment, std::vector<std::byte>& out) {
  const auto append = [&out](std::uint8_t kind, std::uint8_t size) {
    out.insert(out.end(), (4 - size % 4) % 4, std::byte{kNoOperation});
    out.push_back(std::byte{kind});
    out.push_back(std::byte{size});
    out.resize(out.size() + size - 2);
    return MutableBytes{out}.last(size - 2);
  };
  if (segment.mss) store_be<std::uint16_t>(append(kMssOption, 4), 0, *segment.mss);
  if (segment.window_scale) {
    store_be<std::uint8_t>(append(kWindowScaleOption, 3), 0, *segment.window_scale);
  }
  if (segment.sack_permitted) append(kSackPermittedOption, 2);
  if (segment.timestamps) {
    const MutableBytes value = append(kTimestampsOption, 10);
    store_be<std::uint32_t>(value, 0, segment.timestamps->value);
    store_be<std::uint32_t>(value, 4, segment.timestamps->echo);
  }
}

// The two families' pseudo-headers differ only in zeros.
std::uint16_t pseudo_header_sum(std::size_t size, const Address& source,
                                const Address& destination) {
  const auto bytes_of = [](const Address& address) {
    return std::as_bytes(std::span{address.ip})
        .first(address.family == Address::Family::ipv4 ? 4 : 16);
  };
  return ones_complement_sum(bytes_of(source),
                             ones_complement_sum(bytes_of(destination), kTcpProtocol + size));
}

}  // namespace

std::optional<TcpSegment> TcpSegment::parse(Bytes in) {
  if (in.size() < kFixedTcpHeaderSize) return std::nullopt;
  const std::size_t announced = std::size_t{4} * (load_be<std::uint8_t>(in, 12) >> 4);
  if (announced < kFixedTcpHeaderSize) return std::nullopt;
  const Bytes header = in.first(std::min(announced, in.size()));
  const auto flags = load_be<std::uint8_t>(in, 13);

  TcpSegment segment{.source_port = load_be<std::uint16_t>(in, 0),
                     .destination_port = load_be<std::uint16_t>(in, 2),
                     .sequence = {load_be<std::uint32_t>(in, 4)},
                     .syn = (flags & kSynFlag) != 0,
                     .fin = (flags & kFinFlag) != 0,
                     .rst = (flags & kRstFlag) != 0,
                     .window = load_be<std::uint16_t>(in, 14),
                     .header_size = announced,
                     .payload = in.subspan(header.size())};
  if ((flags & kAckFlag) != 0) segment.acknowledgement = {load_be<std::uint32_t>(in, 8)};
  parse_options(header.subspan(kFixedTcpHeaderSize), segment);
  return segment;
}

std::vector<std::byte> TcpSegment::emit(const Address& source, const Address& destination) const {
  std::vector<std::byte> out(kFixedTcpHeaderSize);
  emit_options(*this, out);
  store_be<std::uint16_t>(out, 0, source_port);
  store_be<std::uint16_t>(out, 2, destination_port);
  store_be<std::uint32_t>(out, 4, sequence.value);
  store_be<std::uint32_t>(out, 8, acknowledgement.value_or(SequenceNumber{}).value);
  store_be<std::uint8_t>(out, 12, static_cast<std::uint8_t>(out.size() / 4 << 4));
  store_be<std::uint8_t>(out, 13,
                         bit_if(fin, kFinFlag) | bit_if(syn, kSynFlag) | bit_if(rst, kRstFlag) |
                             bit_if(!payload.empty(), kPushFlag) |
                             bit_if(acknowledgement.has_value(), kAckFlag));
  store_be<std::uint16_t>(out, 14, window);
  out.insert(out.end(), payload.begin(), payload.end());
  const auto sum = ones_complement_sum(out, pseudo_header_sum(out.size(), source, destination));
  store_be<std::uint16_t>(out, kChecksumOffset, static_cast<std::uint16_t>(~sum));
  return out;
}

std::uint16_t TcpSegment::usable_mss() const {
  return std::max(mss.value_or(kDefaultMss), kSmallestMss);
}

bool has_plausible_checksum(Bytes segment, const Address& source, const Address& destination) {
  if (segment.size() < kFixedTcpHeaderSize) return false;
  const std::uint16_t unfinished = pseudo_header_sum(segment.size(), source, destination);
  return load_be<std::uint16_t>(segment, kChecksumOffset) == unfinished ||
         ones_complement_sum(segment, unfinished) == 0xFFFF;
}

}  // namespace iwarp::cm
