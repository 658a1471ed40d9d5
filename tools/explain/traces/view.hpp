// A trace as libbabeltrace2 is shown it: one temporary directory, with links to the sound stream
// files of all its chunks and snapshots, and repaired copies of the others. The library puts each
// stream's packets in order, and reads a packet that several snapshots hold once.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "tools/explain/traces/catalogue.hpp"
#include "tools/explain/traces/scratch_directory.hpp"

namespace iwarp::tools {

class TraceView {
 public:
  // Throws std::system_error.
  explicit TraceView(const StoredTrace& trace);

  const std::filesystem::path& directory() const { return directory_.path(); }
  // Whether there is nothing to decode.
  bool empty() const { return !directory_.has_stream_files(); }
  // Whether that is because of its format, and not of damage.
  bool needs_newer_library() const { return needs_newer_library_; }
  // 0 if that is not known.
  std::size_t packet_count() const { return packet_count_; }
  // What is wrong in each of the trace's own directories.
  const std::map<std::filesystem::path, std::vector<std::string>>& damage() const {
    return damage_;
  }
  // In how many streams decoding will fail because of that.
  std::size_t cut_streams() const { return cut_streams_; }

 private:
  void add_checked(const std::vector<std::filesystem::path>& paths);

  ScratchDirectory directory_;
  bool needs_newer_library_ = false;
  std::size_t packet_count_ = 0;
  std::size_t cut_streams_ = 0;
  std::map<std::filesystem::path, std::vector<std::string>> damage_;
};

}  // namespace iwarp::tools
