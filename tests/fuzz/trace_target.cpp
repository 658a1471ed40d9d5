// The files of a trace, as far as `iwarp explain` reads them before libbabeltrace2 does.

#include "tests/fuzz/memory_file.hpp"
#include "tests/fuzz/property.hpp"
#include "tests/fuzz/targets.hpp"
#include "tools/explain/traces/metadata.hpp"
#include "tools/explain/traces/scratch_directory.hpp"
#include "tools/explain/traces/stream_file.hpp"

namespace iwarp::fuzz {
namespace {

void check_as_metadata(const std::filesystem::path& file) {
  const tools::Metadata metadata = tools::Metadata::read(file);
  require(metadata.text.size() <= file_size(file), "metadata is no longer than its file");
  require(metadata.uuid().size() <= metadata.text.size(), "a UUID is a part of the text");
  const tools::Metadata decodable{metadata.for_decoding()};
  require(decodable.for_decoding() == decodable.text, "every procname is rewritten");
  require(decodable.is_ctf() == metadata.is_ctf() &&
              decodable.is_of_a_kernel() == metadata.is_of_a_kernel() &&
              decodable.has_lttng_packets() == metadata.has_lttng_packets(),
          "rewriting changes nothing else");
}

void check_as_stream(const std::filesystem::path& file) {
  const tools::StreamFile original{file};
  require(original.packet_count() != 0 || file_size(file) == 0 || !original.damage().empty(),
          "bytes without a packet are damage");
  if (original.packet_count() == 0) return;

  tools::ScratchDirectory scratch;
  const std::filesystem::path path = scratch.next_stream_file();
  original.copy_packets(path);
  const tools::StreamFile copy{path};
  require(file_size(path) <= file_size(file), "a repaired copy is no longer than its file");
  require(copy.damage().empty() && !copy.ends_inside_a_packet(), "a repaired copy has no damage");
  require(copy.packet_count() == original.packet_count() && copy.stream() == original.stream(),
          "a repaired copy has every good packet");
}

}  // namespace

void fuzz_trace(Bytes input) {
  const MemoryFile file{input};
  check_as_metadata(file.path());
  check_as_stream(file.path());
}

}  // namespace iwarp::fuzz
