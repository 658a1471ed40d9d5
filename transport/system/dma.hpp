// Copies that stand for an adapter's DMA. The wire orders them, or the program does not, so TSan
// must not judge them. A suppression would match only while TSan remembers their stacks.
#pragma once

#include <cstddef>
#include <cstring>

#ifdef __SANITIZE_THREAD__
extern "C" {
void AnnotateIgnoreReadsBegin(const char* file, int line);  // of writes too
void AnnotateIgnoreReadsEnd(const char* file, int line);
}
#endif

namespace iwarp {

inline void dma_copy(std::byte* to, const std::byte* from, std::size_t size) {
#ifdef __SANITIZE_THREAD__
  AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
#endif
  std::memcpy(to, from, size);
#ifdef __SANITIZE_THREAD__
  AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
#endif
}

}  // namespace iwarp
