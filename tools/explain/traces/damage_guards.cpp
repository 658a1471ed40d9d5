#include "tools/explain/traces/damage_guards.hpp"

#include <unistd.h>

#include <array>
#include <cstdint>
#include <fstream>
#include <string>
#include <tuple>

#include "tools/common/errors.hpp"
#include "tools/common/terminal.hpp"

namespace iwarp::tools {
namespace {

// The start of a metadata packet in CTF 1.8, in the byte order of the machine that recorded it.
struct PacketHeader {
  std::uint32_t magic;
  std::array<std::uint8_t, 16> uuid;
  std::uint32_t checksum;
  std::uint32_t content_bits;
  std::uint32_t packet_bits;
};
constexpr std::uint32_t kPacketMagic = 0x75d11d57;

std::string last_words;

void leave_with_last_words(int /*signal*/) {
  std::ignore = write(STDERR_FILENO, last_words.data(), last_words.size());
  _exit(kExitCouldNotWork);
}

}  // namespace

bool metadata_is_cut_short(const std::filesystem::path& trace) {
  std::ifstream file{trace / "metadata", std::ios::binary | std::ios::ate};
  const std::streamoff size = file.tellg();
  PacketHeader header{};
  for (std::streamoff offset = 0;
       file.seekg(offset).read(reinterpret_cast<char*>(&header), sizeof header) &&
       header.magic == kPacketMagic;
       offset += header.packet_bits / 8) {
    if (offset + header.content_bits / 8 > size || header.packet_bits / 8 == 0) return true;
  }
  return false;
}

AbortGuard::AbortGuard(const std::filesystem::path& trace) {
  last_words = "iwarp: " + escaped(trace.native()) + " is damaged: libbabeltrace2 gave up on it\n";
  std::signal(SIGABRT, leave_with_last_words);
}

}  // namespace iwarp::tools
