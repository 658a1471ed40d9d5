#include "tools/explain/captures/opening.hpp"

#include <algorithm>

namespace iwarp::tools::captures {
namespace {

using FrameKind = cm::MpaFrame::Kind;

constexpr std::size_t kTellingPartOfKey = 10;  // "MPA ID Req"
constexpr std::size_t kRevisionAt = 17;
constexpr std::size_t kFrameHeaderSize = 20;
constexpr std::size_t kEnhancedHeaderSize = 24;
constexpr std::size_t kLongestFrame = kFrameHeaderSize + cm::private_data_limit(false);

}  // namespace

void Opening::read(Bytes& bytes) {
  const Bytes taken = bytes.first(std::min(bytes.size(), kLongestFrame - bytes_.size()));
  const std::size_t earlier = bytes_.size();
  bytes_.insert(bytes_.end(), taken.begin(), taken.end());
  const std::size_t size = parse();
  if (status_ == Status::awaited || status_ == Status::frame) bytes = bytes.subspan(size - earlier);
}

std::size_t Opening::skip(std::uint64_t size) {
  const std::size_t earlier = bytes_.size();
  if (earlier < kFrameHeaderSize) {
    give_up();
    return 0;
  }
  bytes_.resize(earlier + std::min<std::uint64_t>(size, kLongestFrame - earlier));
  const std::size_t skipped = parse() - earlier;
  const bool lacks_mpa_parameters = frame_ && frame_->enhanced && earlier < kEnhancedHeaderSize;
  if (!frame_ || lacks_mpa_parameters) {
    frame_.reset();
    give_up();
    return 0;
  }
  lacking_ = skipped;
  frame_->private_data.resize(frame_->private_data.size() - skipped);
  return skipped;
}

std::optional<FrameKind> Opening::key() const {
  if (bytes_.size() < kTellingPartOfKey || status_ == Status::foreign) return std::nullopt;
  for (const FrameKind kind : {FrameKind::request, FrameKind::reply}) {
    cm::MpaReader reader{kind, UINT8_MAX};
    Bytes start = bytes().first(kTellingPartOfKey);
    reader.read(start);
    if (!reader.error()) return kind;
  }
  return std::nullopt;
}

// Returns how many of the bytes are worth keeping, and drops the others.
std::size_t Opening::parse() {
  // siw speaks revision 0, which the reader refuses, as if it were 1.
  std::vector<std::byte> readable = bytes_;
  const bool is_revision_0 = readable.size() > kRevisionAt && readable[kRevisionAt] == std::byte{0};
  if (is_revision_0) readable[kRevisionAt] = std::byte{1};

  cm::MpaReader reader{key().value_or(FrameKind::request), UINT8_MAX};
  Bytes rest = readable;
  reader.read(rest);
  if (const auto error = reader.error()) {
    status_ = error == cm::MpaError::not_mpa ? Status::foreign : Status::malformed;
  } else if (reader.frame()) {
    status_ = Status::frame;
    frame_ = reader.frame();
    if (is_revision_0) frame_->revision = 0;
  }
  bytes_.resize(bytes_.size() - rest.size());
  bytes_.shrink_to_fit();
  return bytes_.size();
}

}  // namespace iwarp::tools::captures
