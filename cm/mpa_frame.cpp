#include "cm/mpa_frame.hpp"

#include <algorithm>
#include <string_view>

namespace iwarp::cm {
namespace {

constexpr std::string_view kRequestKey = "MPA ID Req Frame";
constexpr std::string_view kReplyKey = "MPA ID Rep Frame";
constexpr std::size_t kFlagsOffset = 16;
constexpr std::size_t kRevisionOffset = 17;
constexpr std::size_t kLengthOffset = 18;
constexpr std::size_t kHeaderSize = 20;
constexpr std::size_t kEnhancementSize = 4;

constexpr std::uint8_t kMarkersFlag = 0x80;
constexpr std::uint8_t kCrcFlag = 0x40;
constexpr std::uint8_t kRejectFlag = 0x20;
constexpr std::uint8_t kEnhancedFlag = 0x10;

// The two flags above the IRD, and the two above the ORD.
constexpr std::uint16_t kPeerToPeer = 0x8000;
constexpr std::uint16_t kSendRtr = 0x4000;
constexpr std::uint16_t kWriteRtr = 0x8000;
constexpr std::uint16_t kReadRtr = 0x4000;
constexpr std::uint16_t kDepthMask = 0x3FFF;

Bytes key_of(MpaFrame::Kind kind) {
  return std::as_bytes(std::span{kind == MpaFrame::Kind::request ? kRequestKey : kReplyKey});
}

// In revision 1 the flag is a reserved bit, which a receiver ignores.
bool is_enhanced(Bytes header) {
  return load_be<std::uint8_t>(header, kRevisionOffset) >= 2 &&
         (load_be<std::uint8_t>(header, kFlagsOffset) & kEnhancedFlag) != 0;
}

void emit_enhancement(const MpaFrame::Enhancement& mpa_parameters, MutableBytes out) {
  store_be<std::uint16_t>(out, 0,
                          bit_if(mpa_parameters.peer_to_peer, kPeerToPeer) |
                              bit_if(mpa_parameters.rtr.send, kSendRtr) | mpa_parameters.ird);
  store_be<std::uint16_t>(out, 2,
                          bit_if(mpa_parameters.rtr.write, kWriteRtr) |
                              bit_if(mpa_parameters.rtr.read, kReadRtr) | mpa_parameters.ord);
}

MpaFrame::Enhancement parse_enhancement(Bytes in) {
  const auto first = load_be<std::uint16_t>(in, 0);
  const auto second = load_be<std::uint16_t>(in, 2);
  MpaFrame::Enhancement mpa_parameters{.peer_to_peer = (first & kPeerToPeer) != 0,
                                       .ird = static_cast<std::uint16_t>(first & kDepthMask),
                                       .ord = static_cast<std::uint16_t>(second & kDepthMask)};
  if (mpa_parameters.peer_to_peer) {
    mpa_parameters.rtr = {.send = (first & kSendRtr) != 0,
                          .write = (second & kWriteRtr) != 0,
                          .read = (second & kReadRtr) != 0};
  }
  return mpa_parameters;
}

}  // namespace

std::vector<std::byte> MpaFrame::emit() const {
  assert(private_data.size() <= private_data_limit(enhanced.has_value()));
  const std::size_t length = (enhanced ? kEnhancementSize : 0) + private_data.size();
  std::vector<std::byte> out(kHeaderSize + length);
  std::ranges::copy(key_of(kind), out.begin());
  store_be<std::uint8_t>(out, kFlagsOffset,
                         bit_if(markers, kMarkersFlag) | bit_if(crc, kCrcFlag) |
                             bit_if(kind == Kind::reject, kRejectFlag) |
                             bit_if(enhanced.has_value(), kEnhancedFlag));
  store_be<std::uint8_t>(out, kRevisionOffset, revision);
  store_be<std::uint16_t>(out, kLengthOffset, static_cast<std::uint16_t>(length));
  if (enhanced) emit_enhancement(*enhanced, std::span{out}.subspan(kHeaderSize));
  std::ranges::copy_backward(private_data, out.end());
  return out;
}

void MpaReader::read(Bytes& input) {
  if (frame_ || error_) return;
  const bool has_header = gather(input, kHeaderSize);
  // Judging the key as it arrives turns away other protocols without waiting for 20 bytes.
  error_ = check_key();
  if (error_ || !has_header) return;
  error_ = check_header();
  if (error_) return;
  if (gather(input, kHeaderSize + load_be<std::uint16_t>(gathered_, kLengthOffset))) {
    frame_ = parse();
    gathered_ = std::vector<std::byte>{};
  }
}

bool MpaReader::gather(Bytes& input, std::size_t size) {
  const Bytes taken = input.first(std::min(input.size(), size - std::min(size, gathered_.size())));
  gathered_.insert(gathered_.end(), taken.begin(), taken.end());
  input = input.subspan(taken.size());
  return gathered_.size() >= size;
}

std::optional<MpaError> MpaReader::check_key() const {
  const auto begins = [this](MpaFrame::Kind kind) {
    const Bytes key = key_of(kind);
    const std::size_t size = std::min(key.size(), gathered_.size());
    return std::ranges::equal(key.first(size), std::span{gathered_}.first(size));
  };
  if (begins(expected_)) return std::nullopt;
  return begins(MpaFrame::Kind::request) || begins(MpaFrame::Kind::reply)
             ? MpaError::wrong_direction
             : MpaError::not_mpa;
}

std::optional<MpaError> MpaReader::check_header() const {
  const auto revision = load_be<std::uint8_t>(gathered_, kRevisionOffset);
  const auto length = load_be<std::uint16_t>(gathered_, kLengthOffset);
  if (revision == 0 || revision > highest_revision_) return MpaError::unsupported_revision;
  if (length > private_data_limit(false)) return MpaError::private_data_too_long;
  if (is_enhanced(gathered_) && length < kEnhancementSize) return MpaError::enhancement_cut_short;
  return std::nullopt;
}

MpaFrame MpaReader::parse() const {
  const auto flags = load_be<std::uint8_t>(gathered_, kFlagsOffset);
  const bool rejects = expected_ != MpaFrame::Kind::request && (flags & kRejectFlag) != 0;
  MpaFrame frame{.kind = rejects ? MpaFrame::Kind::reject : expected_,
                 .revision = load_be<std::uint8_t>(gathered_, kRevisionOffset),
                 .crc = (flags & kCrcFlag) != 0,
                 .markers = (flags & kMarkersFlag) != 0};
  Bytes rest = std::span{gathered_}.subspan(kHeaderSize);
  if (is_enhanced(gathered_)) {
    frame.enhanced = parse_enhancement(rest);
    rest = rest.subspan(kEnhancementSize);
  }
  frame.private_data.assign(rest.begin(), rest.end());
  return frame;
}

}  // namespace iwarp::cm
