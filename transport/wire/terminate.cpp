#include "transport/wire/terminate.hpp"

#include <algorithm>

#include "transport/wire/rdmap.hpp"

namespace iwarp::wire {
namespace {

constexpr std::size_t kControlSize = 4;
constexpr std::size_t kQuotedLengthSize = 2;
constexpr std::uint8_t kHasLength = 0x80;
constexpr std::uint8_t kHasDdpHeader = 0x40;
constexpr std::uint8_t kHasReadRequest = 0x20;
constexpr std::uint8_t kRfcFlags = kHasLength | kHasDdpHeader | kHasReadRequest;
constexpr std::uint8_t kSiwHasDdpHeader = 0x02;
constexpr std::uint8_t kSiwFlags = 0x07;

bool is_read_request(Bytes ulpdu) {
  const Segment segment = parse_segment(ulpdu);
  return !segment.violation && segment.header.opcode == Opcode::read_request &&
         segment.payload.size() == ReadRequest::kSize;
}

bool has_siw_layout(std::uint8_t layer_and_type, std::uint8_t code, std::uint8_t flags,
                    Phase phase) {
  if ((flags & kRfcFlags) != 0) return false;
  if ((flags & kSiwFlags) != 0) return true;
  // Nothing is quoted, so the layout is the one that gives a possible cause. 2/1 does not exist.
  if (layer_and_type == 0x21) return true;
  if (code == 0 || code > kNoMatchingRtr.code) return false;
  // Codes 1 to 4 exist for 2/0 alone, and codes 5 to 7 for both 2/0 and 0/2.
  const bool means_mpa = code < kBadRdmapVersion.code || phase == Phase::start_up;
  return layer_and_type == (means_mpa ? 0x02 : 0x20);
}

}  // namespace

std::vector<std::byte> emit_terminate(Violation violation, Bytes offender) {
  // MPA errors and local failures (type 0) quote nothing.
  const bool quotes = violation.type != 0 && offender.size() >= announced_header_size(offender);
  const bool quotes_read =
      quotes && violation.layer == Violation::rdmap && is_read_request(offender);
  const Bytes quote =
      quotes_read ? offender : offender.first(quotes ? announced_header_size(offender) : 0);

  std::vector<std::byte> ulpdu(kUntaggedHeaderSize + kControlSize +
                               (quotes ? kQuotedLengthSize + quote.size() : 0));
  SegmentHeader::Buffer header;
  std::ranges::copy(SegmentHeader{.opcode = Opcode::terminate, .msn = 1}.emit(header),
                    ulpdu.begin());
  const MutableBytes body = std::span{ulpdu}.subspan(kUntaggedHeaderSize);
  store_be<std::uint8_t>(body, 0, static_cast<std::uint8_t>(violation.layer << 4 | violation.type));
  store_be<std::uint8_t>(body, 1, violation.code);
  if (quotes) {
    store_be<std::uint8_t>(body, 2,
                           kHasLength | kHasDdpHeader | bit_if(quotes_read, kHasReadRequest));
    store_be<std::uint16_t>(body, kControlSize, static_cast<std::uint16_t>(offender.size()));
    std::ranges::copy_backward(quote, body.end());
  }
  return ulpdu;
}

Terminate parse_terminate(Bytes payload, Phase phase) {
  if (payload.size() < kControlSize) return {.violation = kLocalFailure};
  const auto first = load_be<std::uint8_t>(payload, 0);
  const auto code = load_be<std::uint8_t>(payload, 1);
  const auto flags = load_be<std::uint8_t>(payload, 2);

  Terminate terminate{.violation = {.layer = static_cast<std::uint8_t>(first >> 4),
                                    .type = static_cast<std::uint8_t>(first & 0xF),
                                    .code = code},
                      .siw_layout = has_siw_layout(first, code, flags, phase)};
  if (terminate.siw_layout) std::swap(terminate.violation.layer, terminate.violation.type);

  constexpr std::size_t kQuoteOffset = kControlSize + kQuotedLengthSize;
  if ((flags & (terminate.siw_layout ? kSiwHasDdpHeader : kHasDdpHeader)) != 0 &&
      payload.size() > kQuoteOffset) {
    const Segment quoted = parse_segment(payload.subspan(kQuoteOffset));
    if (!quoted.violation) terminate.offender = quoted.header;
  }
  return terminate;
}

}  // namespace iwarp::wire
