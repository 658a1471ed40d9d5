// Counts for the whole process: in front of glibc's allocator, or by a hook in a sanitizer's.
#include "tests/benchmarks/allocation_count.hpp"

#include <atomic>
#include <cerrno>
#include <cstddef>

namespace iwarp::test {
namespace {

constinit std::atomic<std::uint64_t> allocator_calls = 0;

}  // namespace

std::uint64_t allocation_count() { return allocator_calls.load(); }

#ifdef IWARP_SANITIZED

extern "C" int install_hooks(void (*)(const void*, std::size_t), void (*)(const void*)) asm(
    "__sanitizer_install_malloc_and_free_hooks");

[[gnu::constructor]] static void start_counting() {
  install_hooks([](const void*, std::size_t) { ++allocator_calls; }, [](const void*) {});
}

#else

namespace {

void* counted(void* block) {
  allocator_calls.fetch_add(1, std::memory_order_relaxed);
  return block;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void* glibc_malloc(std::size_t size) asm("__libc_malloc");
void* glibc_calloc(std::size_t count, std::size_t size) asm("__libc_calloc");
void* glibc_realloc(void* block, std::size_t size) asm("__libc_realloc");
void* glibc_memalign(std::size_t alignment, std::size_t size) asm("__libc_memalign");

void* malloc(std::size_t size) noexcept { return counted(glibc_malloc(size)); }

void* calloc(std::size_t count, std::size_t size) noexcept {
  return counted(glibc_calloc(count, size));
}

void* realloc(void* block, std::size_t size) noexcept {
  return counted(glibc_realloc(block, size));
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  return counted(glibc_memalign(alignment, size));
}

int posix_memalign(void** block, std::size_t alignment, std::size_t size) noexcept {
  *block = aligned_alloc(alignment, size);
  return *block != nullptr ? 0 : ENOMEM;
}
}
#pragma GCC visibility pop

#endif

}  // namespace iwarp::test
