#include "tools/explain/captures/decompressor.hpp"

#include <archive.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <system_error>
#include <utility>

namespace iwarp::tools::captures {

Decompressor::Decompressor(const std::filesystem::path& path, ProgressSink progress)
    : progress_{std::move(progress)},
      file_{nullptr, gzclose},
      archive_{archive_read_new(), archive_read_free} {
  const int descriptor = path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                     : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    throw std::system_error{errno, std::generic_category(), "cannot open " + path.string()};
  }
  file_.reset(gzdopen(descriptor, "rb"));
  if (!file_ || !archive_) throw std::bad_alloc{};
  gzbuffer(file_.get(), static_cast<unsigned>(buffer_.size() / 2));

  archive_read_support_filter_xz(archive_.get());
  archive_read_support_filter_zstd(archive_.get());
  archive_read_support_format_raw(archive_.get());
  archive_read_support_format_empty(archive_.get());
  const auto supply = [](archive*, void* self, const void** data) -> la_ssize_t {
    const Bytes bytes = static_cast<Decompressor*>(self)->read_through_zlib();
    *data = bytes.data();
    return std::ssize(bytes);
  };
  int status = archive_read_open(archive_.get(), this, nullptr, supply, nullptr);
  archive_entry* entry = nullptr;
  if (status == ARCHIVE_OK) status = archive_read_next_header(archive_.get(), &entry);
  is_at_end_ = status != ARCHIVE_OK;
  if (status < 0) note_problem_of_libarchive();
}

std::size_t Decompressor::read(MutableBytes out) {
  while (block_.empty() && !is_at_end_) {
    const void* data = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status = archive_read_data_block(archive_.get(), &data, &size, &offset);
    is_at_end_ = status != ARCHIVE_OK;
    if (status < 0) note_problem_of_libarchive();
    if (!is_at_end_) block_ = {static_cast<const std::byte*>(data), size};
  }
  const Bytes taken = block_.first(std::min(out.size(), block_.size()));
  if (!taken.empty()) std::memcpy(out.data(), taken.data(), taken.size());
  block_ = block_.subspan(taken.size());
  return taken.size();
}

Bytes Decompressor::read_through_zlib() {
  const int count = gzread(file_.get(), buffer_.data(), static_cast<unsigned>(buffer_.size()));
  if (count <= 0) {
    int error = Z_OK;
    gzerror(file_.get(), &error);
    if (error == Z_ERRNO) {
      problem_ = std::generic_category().message(errno);
    } else if (error != Z_OK) {
      problem_ = error == Z_BUF_ERROR ? "its gzip data is truncated" : "its gzip data is damaged";
    }
    return {};
  }
  inflated_ += count;
  // A pipe has no offset.
  const std::int64_t offset = gzoffset(file_.get());
  const std::int64_t consumed = offset < 0 ? inflated_ : offset;
  if (progress_ && consumed > reported_) progress_(consumed - std::exchange(reported_, consumed));
  return Bytes{buffer_}.first(count);
}

void Decompressor::note_problem_of_libarchive() {
  if (!problem_.empty()) return;
  const char* cause = archive_error_string(archive_.get());
  problem_ = "its compressed data is truncated or damaged";
  if (cause != nullptr) problem_ += fmt::format(" ({})", cause);
}

}  // namespace iwarp::tools::captures
