// The content of a file that may be compressed with gzip, xz or zstd.
#pragma once

#include <zlib.h>

#include <array>
#include <filesystem>
#include <memory>
#include <string>

#include "cm/bytes.hpp"
#include "tools/explain/evidence/evidence.hpp"

struct archive;

namespace iwarp::tools::captures {

// Both libraries pass on what is not theirs as it is. libarchive knows gzip too, but does not check
// its CRC, and drops what it has inflated when a file is cut short.
class Decompressor {
 public:
  // "-" is standard input. Throws if the file cannot be opened.
  Decompressor(const std::filesystem::path& path, ProgressSink progress);
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;

  // 0 at the end, and where the file is damaged.
  std::size_t read(MutableBytes out);
  // Why reading stopped early, or empty.
  const std::string& problem() const { return problem_; }

 private:
  Bytes read_through_zlib();
  void note_problem_of_libarchive();

  ProgressSink progress_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::array<std::byte, std::size_t{128} * 1024> buffer_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  Bytes block_;  // what is left of libarchive's last
  bool is_at_end_ = false;
  std::int64_t inflated_ = 0;
  std::int64_t reported_ = 0;
  std::string problem_;
};

}  // namespace iwarp::tools::captures
