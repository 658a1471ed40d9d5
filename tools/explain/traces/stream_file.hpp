// The packets of an LTTng stream file. libbabeltrace2 refuses a whole trace for one bad packet
// header, so those are checked first.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "transport/system/descriptor.hpp"

namespace iwarp::tools {

class StreamFile {
 public:
  // The channel and the CPU. A stream goes on from file to file.
  using Stream = std::pair<std::uint32_t, std::uint64_t>;

  // Throws std::system_error.
  explicit StreamFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  // What is wrong with it and where, or empty.
  const std::string& damage() const { return damage_; }
  std::size_t packet_count() const { return packets_.size(); }
  // These two need a packet. The time is in the clock's own units.
  Stream stream() const { return packets_.front().stream; }
  std::uint64_t last_packet_began() const { return packets_.back().began; }

  // Decoding a packet that is cut short gives its first events, and then ends the stream.
  bool ends_inside_a_packet() const { return !packets_.empty() && packets_.back().cut_short; }
  void drop_last_packet() { packets_.pop_back(); }

  // Writes a file of the packets that can be decoded.
  void copy_packets(const std::filesystem::path& copy) const;

 private:
  struct Packet {
    Stream stream;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::uint64_t content = 0;
    std::uint64_t began = 0;
    bool swapped = false;  // recorded in the other byte order
    bool cut_short = false;
  };

  Descriptor open() const;
  static std::optional<Packet> packet_at(const Descriptor& file, std::uint64_t offset);

  std::filesystem::path path_;
  std::vector<Packet> packets_;
  std::string damage_;
};

}  // namespace iwarp::tools
