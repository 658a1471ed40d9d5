#include "tools/explain/traces/metadata.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string_view>

#include "tools/explain/traces/outline.hpp"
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

void drop_unfinished_declaration(Metadata& metadata) {
  const std::size_t whole = metadata.is_ctf_2() ? whole_length_of_json(metadata.text)
                                                : whole_length_of_tsdl(metadata.text);
  metadata.cut_short |= metadata.text.find_first_not_of('\n', whole) != std::string::npos;
  metadata.text.resize(whole);
}

Outline outline_of(const Metadata& metadata) {
  return metadata.is_ctf_2() ? outline_of_json(metadata.text) : outline_of_tsdl(metadata.text);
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
  Metadata metadata{.text = std::string{bytes}, .cut_short = bytes.empty()};
  if (metadata.is_ctf_2()) drop_unfinished_declaration(metadata);
  return metadata;
}

bool Metadata::is_ctf() const { return text.starts_with("/* CTF 1.8") || is_ctf_2(); }

bool Metadata::is_ctf_2() const { return text.starts_with(kFragmentSeparator); }

bool Metadata::declares_events() const { return outline_of(*this).declares_events; }

bool Metadata::is_of_a_kernel() const { return outline_of(*this).domain == "kernel"; }

// Releases of LTTng spell the fields' types differently, but keep their sizes and their order.
bool Metadata::has_lttng_packets() const {
  using Names = std::vector<std::string>;
  Outline outline = outline_of(*this);
  const Names context{"timestamp_begin", "timestamp_end", "content_size", "packet_size"};
  outline.packet_context.resize(context.size());
  return outline.tracer == "lttng-ust" && outline.packet_context == context &&
         outline.packet_header == Names{"magic", "uuid", "stream_id", "stream_instance_id"};
}

std::string Metadata::uuid() const { return outline_of(*this).uuid; }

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
