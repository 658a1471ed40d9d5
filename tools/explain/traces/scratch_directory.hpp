// A temporary directory for one CTF trace. It also goes when Ctrl-C or the like ends the process.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <filesystem>

#include "transport/system/descriptor.hpp"

namespace iwarp::tools {

// There can be only one at a time.
class ScratchDirectory {
 public:
  // Throws std::system_error.
  ScratchDirectory();
  ~ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path metadata_file() const;
  std::filesystem::path next_stream_file();
  bool has_stream_files() const { return stream_files_ > 0; }

 private:
  static constexpr std::array kFatalSignals{SIGHUP, SIGINT, SIGTERM};

  // Safe in a signal handler.
  void remove() const;

  static inline const ScratchDirectory* current = nullptr;

  std::filesystem::path path_;
  Descriptor descriptor_;
  std::atomic<unsigned> stream_files_ = 0;
  std::array<struct sigaction, kFatalSignals.size()> previous_{};
};

}  // namespace iwarp::tools
