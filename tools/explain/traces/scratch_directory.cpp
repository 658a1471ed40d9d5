#include "tools/explain/traces/scratch_directory.hpp"

#include <fcntl.h>

#include <charconv>
#include <string>

#include "tools/common/temporary_directory.hpp"

namespace iwarp::tools {
namespace {

constexpr const char* kMetadataFile = "metadata";

}  // namespace

ScratchDirectory::ScratchDirectory()
    : path_{make_temporary_directory("iwarp-explain")},
      descriptor_{open(path_.c_str(), O_PATH | O_CLOEXEC)} {
  current = this;
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    current->remove();
    std::raise(signal);
  };
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  for (std::size_t index = 0; index < kFatalSignals.size(); ++index) {
    sigaction(kFatalSignals[index], nullptr, &previous_[index]);
    if (previous_[index].sa_handler == SIG_DFL) sigaction(kFatalSignals[index], &action, nullptr);
  }
}

ScratchDirectory::~ScratchDirectory() {
  remove();
  for (std::size_t index = 0; index < kFatalSignals.size(); ++index) {
    sigaction(kFatalSignals[index], &previous_[index], nullptr);
  }
  current = nullptr;
}

std::filesystem::path ScratchDirectory::metadata_file() const { return path_ / kMetadataFile; }

std::filesystem::path ScratchDirectory::next_stream_file() {
  return path_ / std::to_string(stream_files_++);
}

void ScratchDirectory::remove() const {
  for (unsigned file = 0; file < stream_files_; ++file) {
    std::array<char, 16> name{};
    std::to_chars(name.data(), &name.back(), file);
    unlinkat(descriptor_.get(), name.data(), 0);
  }
  unlinkat(descriptor_.get(), kMetadataFile, 0);
  rmdir(path_.c_str());
}

}  // namespace iwarp::tools
