// Accesses that TSan must not judge. A suppression would match only while it remembers their
// stacks.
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

template <typename Work>
void hidden_from_tsan(Work work) {
#ifdef __SANITIZE_THREAD__
  AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
#endif
  work();
#ifdef __SANITIZE_THREAD__
  AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
#endif
}

// Stands for an adapter's DMA. The wire orders such copies, or the program does not.
inline void dma_copy(std::byte* to, const std::byte* from, std::size_t size) {
  hidden_from_tsan([=] { std::memcpy(to, from, size); });
}

}  // namespace iwarp
