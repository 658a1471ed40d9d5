#include "tools/explain/traces/stream_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sendfile.h>

#include <algorithm>
#include <array>
#include <cstddef>

namespace iwarp::tools {
namespace {

// LTTng's packet header and the start of its packet context.
struct PacketStart {
  std::uint32_t magic;
  std::array<std::uint8_t, 16> uuid;
  std::uint32_t stream_id;
  std::uint64_t stream_instance_id;
  std::uint64_t timestamp_begin;
  std::uint64_t timestamp_end;
  std::uint64_t content_bits;
  std::uint64_t packet_bits;
};
constexpr std::uint32_t kPacketMagic = 0xc1fc1fc1;
// With the sequence number, the count of discarded events and the CPU, on 32 and on 64 bits.
constexpr std::uint64_t kShortestContext = sizeof(PacketStart) + 16;
constexpr std::uint64_t kLongestContext = sizeof(PacketStart) + 20;
// Packets are padded to whole pages.
constexpr std::uint64_t kPacketAlignment = 4096;

std::uint64_t in_order(std::uint64_t value, bool swapped) {
  return swapped ? __builtin_bswap64(value) : value;
}

}  // namespace

StreamFile::StreamFile(std::filesystem::path path) : path_{std::move(path)} {
  const Descriptor file = open();
  const std::uint64_t size = std::filesystem::file_size(path_);
  const std::string name = path_.filename();
  for (std::uint64_t offset = 0; offset < size;) {
    const std::uint64_t left = size - offset;
    std::optional<Packet> packet = packet_at(file, offset);
    if (packet && !packets_.empty() && packet->stream != stream()) packet.reset();
    const bool is_cut = left < (packet ? packet->size : kLongestContext);
    if (damage_.empty() && is_cut) {
      damage_ = fmt::format("{} is cut short at byte {}", name, size);
    } else if (damage_.empty() && !packet) {
      damage_ = fmt::format("{} has no valid packet at byte {}", name, offset);
    }
    if (packet && left >= kLongestContext) {
      packet->cut_short = left < packet->content;
      packet->size = std::min(packet->size, left);
      packet->content = std::min(packet->content, left);
      packets_.push_back(*packet);
    }
    offset += packet ? packet->size : kPacketAlignment;
  }
}

Descriptor StreamFile::open() const {
  return Descriptor{checked(::open(path_.c_str(), O_RDONLY | O_CLOEXEC), path_.c_str())};
}

std::optional<StreamFile::Packet> StreamFile::packet_at(const Descriptor& file,
                                                        std::uint64_t offset) {
  PacketStart start{};
  if (pread(file.get(), &start, sizeof start, static_cast<off_t>(offset)) != sizeof start) {
    return std::nullopt;
  }
  const bool swapped = start.magic == __builtin_bswap32(kPacketMagic);
  const Packet packet{.stream = {start.stream_id, start.stream_instance_id},
                      .offset = offset,
                      .size = in_order(start.packet_bits, swapped) / 8,
                      .content = in_order(start.content_bits, swapped) / 8,
                      .began = in_order(start.timestamp_begin, swapped),
                      .swapped = swapped};
  const bool is_valid = (swapped || start.magic == kPacketMagic) &&
                        packet.content >= kShortestContext && packet.size >= packet.content;
  return is_valid ? std::optional{packet} : std::nullopt;
}

void StreamFile::copy_packets(const std::filesystem::path& copy) const {
  const Descriptor from = open();
  const Descriptor to{
      checked(::open(copy.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), copy.c_str())};
  std::uint64_t written = 0;
  for (const Packet& packet : packets_) {
    auto offset = static_cast<off_t>(packet.offset);
    for (std::uint64_t left = packet.size; left > 0;) {
      const ssize_t sent = sendfile(to.get(), from.get(), &offset, left);
      if (sent <= 0) throw_error(sent < 0 ? errno : ENODATA, copy.string());
      left -= static_cast<std::uint64_t>(sent);
    }
    // The header of a packet that was cut must say what is left of it.
    const std::array bits{in_order(packet.content * 8, packet.swapped),
                          in_order(packet.size * 8, packet.swapped)};
    const auto at = static_cast<off_t>(written + offsetof(PacketStart, content_bits));
    if (pwrite(to.get(), bits.data(), sizeof bits, at) < 0) throw_error(errno, copy.string());
    written += packet.size;
  }
}

}  // namespace iwarp::tools
