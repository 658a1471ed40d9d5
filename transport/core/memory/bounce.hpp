// Reaching registered pages that the program has protected. An adapter is not subject to
// mprotect(), and neither is /proc/self/mem.
#pragma once

#include <memory>
#include <vector>

#include "cm/bytes.hpp"

namespace iwarp::core {

// A copy to work on.
class Bounce {
 public:
  // Null if the kernel refuses, as it does a write to a shared mapping.
  static std::unique_ptr<Bounce> of(MutableBytes memory, bool writes);

  MutableBytes bytes() { return copy_; }
  // If it was made for writing.
  void write_back();

 private:
  std::byte* original_ = nullptr;
  std::vector<std::byte> copy_;
  bool writes_ = false;
};

}  // namespace iwarp::core
