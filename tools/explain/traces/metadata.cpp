#include "tools/explain/traces/metadata.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string_view>

#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

// CTF 1.8, section 7.1: metadata may come in packets, in the byte order of the recording machine.
constexpr std::uint32_t kMetadataMagic = 0x75d11d57;
constexpr std::size_t kContentBitsAt = 24;
constexpr std::size_t kPacketBitsAt = 28;
constexpr std::size_t kMetadataHeaderSize = 37;

std::uint32_t word_at(std::string_view bytes, std::size_t offset, bool swapped) {
  std::uint32_t word = 0;
  if (offset + sizeof word <= bytes.size()) std::memcpy(&word, &bytes[offset], sizeof word);
  return swapped ? __builtin_bswap32(word) : word;
}

Metadata unpack(std::string_view packets, bool swapped) {
  Metadata metadata;
  while (!packets.empty() && !metadata.cut_short) {
    const std::size_t content = word_at(packets, kContentBitsAt, swapped) / 8;
    const std::size_t size = word_at(packets, kPacketBitsAt, swapped) / 8;
    const bool has_header = packets.size() >= kMetadataHeaderSize &&
                            word_at(packets, 0, swapped) == kMetadataMagic &&
                            content >= kMetadataHeaderSize && size >= content;
    if (has_header) {
      metadata.text += packets.substr(kMetadataHeaderSize, content - kMetadataHeaderSize);
    }
    metadata.cut_short = !has_header || content > packets.size();
    packets.remove_prefix(std::min(size, packets.size()));
  }
  return metadata;
}

// LTTng closes each declaration at the start of a line.
void drop_unfinished_declaration(Metadata& metadata) {
  constexpr std::string_view close = "\n};\n";
  const std::size_t last = metadata.text.rfind(close);
  const std::size_t whole = last == std::string::npos ? 0 : last + close.size();
  metadata.cut_short |= metadata.text.find_first_not_of('\n', whole) != std::string::npos;
  metadata.text.resize(whole);
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace

Metadata Metadata::read(const std::filesystem::path& file) {
  const std::ifstream stream{file, std::ios::binary};
  if (!stream) throw_error(errno, file.string());
  std::ostringstream content;
  content << stream.rdbuf();
  const std::string_view bytes = content.view();

  for (const bool swapped : {false, true}) {
    if (word_at(bytes, 0, swapped) != kMetadataMagic) continue;
    Metadata metadata = unpack(bytes, swapped);
    drop_unfinished_declaration(metadata);
    return metadata;
  }
  return {.text = std::string{bytes}, .cut_short = bytes.empty()};
}

bool Metadata::is_ctf() const { return text.starts_with("/* CTF 1.8"); }

bool Metadata::is_of_a_kernel() const { return contains(text, "domain = \"kernel\";"); }

bool Metadata::has_lttng_packets() const {
  return contains(text, "\t\tuint32_t stream_id;\n\t\tuint64_t stream_instance_id;\n\t};") &&
         contains(text,
                  "struct packet_context {\n\tuint64_clock_monotonic_t timestamp_begin;\n"
                  "\tuint64_clock_monotonic_t timestamp_end;\n"
                  "\tuint64_t content_size;\n\tuint64_t packet_size;\n");
}

std::string Metadata::uuid() const {
  constexpr std::string_view label = "uuid = \"";
  const std::size_t trace = text.find("\ntrace {");
  const std::size_t found = text.find(label, trace);
  if (found >= text.find("\n};", trace)) return {};
  const std::size_t start = found + label.size();
  return text.substr(start, text.find('"', start) - start);
}

std::string Metadata::for_decoding() const {
  constexpr std::string_view array =
      "integer { size = 8; align = 8; signed = 1; encoding = UTF8; base = 10; } _procname[17];";
  const std::string integers = fmt::format(
      "integer {{ size = 64; align = 8; byte_order = le; }} _{};"
      "integer {{ size = 64; align = 8; byte_order = le; }} _{};"
      "integer {{ size = 8; align = 8; }} _procname_terminator;",
      kProcnameHalves[0], kProcnameHalves[1]);
  std::string changed = text;
  for (std::size_t at = 0; (at = changed.find(array, at)) != std::string::npos;) {
    changed.replace(at, array.size(), integers);
  }
  return changed;
}

}  // namespace iwarp::tools
