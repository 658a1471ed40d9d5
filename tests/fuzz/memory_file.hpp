// For readers that want a path: a file that is in memory, and goes with the object.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>

#include "cm/bytes.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::fuzz {

class MemoryFile {
 public:
  explicit MemoryFile(Bytes content)
      : file_{checked(::memfd_create("input", MFD_CLOEXEC), "memfd_create")} {
    if (::write(file_.get(), content.data(), content.size()) != std::ssize(content)) {
      throw_error(errno, "cannot fill a file in memory");
    }
  }

  std::filesystem::path path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }

 private:
  Descriptor file_;
};

}  // namespace iwarp::fuzz
