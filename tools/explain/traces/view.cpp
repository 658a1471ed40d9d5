#include "tools/explain/traces/view.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

#include "tools/explain/traces/metadata.hpp"
#include "tools/explain/traces/stream_file.hpp"

namespace iwarp::tools {

namespace fs = std::filesystem;

TraceView::TraceView(const StoredTrace& trace) {
  // Metadata only grows, so the longest describes every chunk.
  Metadata fullest;
  for (const fs::path& directory : trace.directories) {
    Metadata metadata = Metadata::read(directory / "metadata");
    if (metadata.cut_short) {
      damage_[directory].emplace_back("its metadata is cut short");
    } else if (!metadata.is_ctf()) {
      damage_[directory].emplace_back("its metadata is not that of CTF 1.8 or 2");
    }
    if (metadata.text.size() > fullest.text.size()) fullest = std::move(metadata);
  }
  if (!fullest.is_ctf() || (fullest.cut_short && !fullest.declares_events())) return;
  needs_newer_library_ = fullest.is_ctf_2() && IWARP_READS_CTF_2 == 0;
  if (needs_newer_library_) return;

  const fs::path metadata = directory_.metadata_file();
  if (!(std::ofstream{metadata} << fullest.for_decoding() << std::flush)) {
    throw_error(errno, metadata.string());
  }
  if (fullest.has_lttng_packets()) {
    add_checked(trace.stream_files);
  } else {
    for (const fs::path& file : trace.stream_files) {
      fs::create_symlink(file, directory_.next_stream_file());
    }
  }
}

void TraceView::add_checked(const std::vector<fs::path>& paths) {
  std::vector<StreamFile> files(paths.begin(), paths.end());
  // How far each stream can be read without a packet that is cut short.
  std::map<StreamFile::Stream, std::uint64_t> reach;
  for (const StreamFile& file : files) {
    if (!file.damage().empty()) damage_[file.path().parent_path()].push_back(file.damage());
    if (file.packet_count() == 0) continue;
    std::uint64_t& furthest = reach[file.stream()];
    furthest = std::max(furthest, file.last_packet_began() + (file.ends_inside_a_packet() ? 0 : 1));
  }
  for (StreamFile& file : files) {
    if (file.ends_inside_a_packet() && file.last_packet_began() < reach[file.stream()]) {
      file.drop_last_packet();
    }
    if (file.packet_count() == 0) continue;
    packet_count_ += file.packet_count();
    cut_streams_ += file.ends_inside_a_packet() ? 1 : 0;
    if (file.damage().empty()) {
      fs::create_symlink(file.path(), directory_.next_stream_file());
    } else {
      file.copy_packets(directory_.next_stream_file());
    }
  }
}

}  // namespace iwarp::tools
