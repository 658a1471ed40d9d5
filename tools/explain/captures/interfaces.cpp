#include "tools/explain/captures/interfaces.hpp"

#include <algorithm>

namespace iwarp::tools::captures {
namespace {

constexpr std::uint32_t kSectionBlock = 0x0A0D0D0A;
constexpr std::uint32_t kInterfaceBlock = 1;
constexpr std::uint32_t kObsoletePacketBlock = 2;
constexpr std::uint32_t kSimplePacketBlock = 3;
constexpr std::uint32_t kEnhancedPacketBlock = 6;
constexpr std::uint32_t kByteOrderMagic = 0x1A2B3C4D;

constexpr std::size_t kBlockBody = 8;
// An interface's body begins with its link type, two reserved bytes and its snap length.
constexpr std::size_t kEndOfSnapLength = 16;

}  // namespace

void Interfaces::normalise(MutableBytes bytes) {
  while (!bytes.empty() && !has_given_up_) {
    std::size_t run = 1;
    if (offset_ < header_.size()) {
      take_header_byte(bytes.front());
    } else if (offset_ < kEndOfSnapLength && field(0, 4) == kInterfaceBlock) {
      bytes.front() = {};
    } else {
      run = std::min<std::uint64_t>(bytes.size(), block_size_ - offset_);
    }
    bytes = bytes.subspan(run);
    offset_ += run;
    if (offset_ >= header_.size() && offset_ == block_size_) offset_ = 0;
  }
}

std::optional<int> Interfaces::take_link_type() {
  if (of_packets_.empty()) return std::nullopt;
  const int type = of_packets_.front();
  of_packets_.pop_front();
  return type;
}

std::uint32_t Interfaces::field(std::size_t offset, std::size_t size) const {
  std::uint32_t value = 0;
  for (std::size_t i = 0; i < size; ++i) {
    value = value << 8 | load_be<std::uint8_t>(header_, offset + (big_endian_ ? i : size - 1 - i));
  }
  return value;
}

void Interfaces::take_header_byte(std::byte& byte) {
  header_[offset_] = byte;
  if (has_section_ && offset_ >= kBlockBody && field(0, 4) == kInterfaceBlock) byte = {};
  if (offset_ + 1 == header_.size()) begin_block();
}

void Interfaces::begin_block() {
  const std::uint32_t type = field(0, 4);
  if (type == kSectionBlock) {
    has_section_ = true;
    big_endian_ = load_be<std::uint32_t>(header_, kBlockBody) == kByteOrderMagic;
    of_interfaces_.clear();
  }
  block_size_ = field(4, 4);
  // libpcap says what is wrong with a block.
  has_given_up_ = !has_section_ || block_size_ < header_.size();
  if (has_given_up_) return;

  std::size_t interface = 0;
  switch (type) {
    case kInterfaceBlock: return of_interfaces_.push_back(static_cast<int>(field(kBlockBody, 2)));
    case kEnhancedPacketBlock: interface = field(kBlockBody, 4); break;
    case kObsoletePacketBlock: interface = field(kBlockBody, 2); break;
    case kSimplePacketBlock: break;
    default: return;
  }
  if (interface < of_interfaces_.size()) of_packets_.push_back(of_interfaces_[interface]);
}

}  // namespace iwarp::tools::captures
