#pragma once

#include <algorithm>
#include <cstring>

namespace iwarp::dropin {

// The caller's structure may be of an older or a newer rdma-core.
template <typename Attributes>
void copy_out(const Attributes& attributes, void* out, std::size_t size) {
  std::memset(out, 0, size);
  std::memcpy(out, &attributes, std::min(size, sizeof attributes));
}

}  // namespace iwarp::dropin
