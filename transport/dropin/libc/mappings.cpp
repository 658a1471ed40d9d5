// Interposes the calls that unmap, move or protect memory, so that regions outlast them. A call
// that touches no region goes straight through.

// It would turn the functions defined here into other symbols.
#undef _FILE_OFFSET_BITS

#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include <cstdarg>

#include "transport/core/memory/address_space.hpp"
#include "transport/dropin/entry_points.hpp"
#include "transport/dropin/libc/next.hpp"

namespace iwarp::dropin {
namespace {

namespace address_space = core::address_space;
using address_space::may_be_registered;
using core::Extent;

using Mmap = void*(void*, std::size_t, int, int, int, off_t);
using Mmap64 = void*(void*, std::size_t, int, int, int, off64_t);
constinit Next<Mmap> next_mmap{"mmap"};
constinit Next<Mmap64> next_mmap64{"mmap64"};
constinit Next<int(void*, std::size_t)> next_munmap{"munmap"};
constinit Next<void*(void*, std::size_t, std::size_t, int, ...)> next_mremap{"mremap"};
constinit Next<int(void*, std::size_t, int)> next_mprotect{"mprotect"};
constinit Next<int(void*, std::size_t, int, int)> next_pkey_mprotect{"pkey_mprotect"};
constinit Next<int(void*)> next_brk{"brk"};
constinit Next<void*(std::intptr_t)> next_sbrk{"sbrk"};
constinit Next<int(const void*)> next_shmdt{"shmdt"};

// dlsym() is not safe in a signal handler or an allocator, so it is done before there can be one.
[[gnu::constructor]] void find_mapping_calls() {
  [](auto&... next) { (next.get(), ...); }(next_mmap, next_mmap64, next_munmap, next_mremap,
                                           next_mprotect, next_pkey_mprotect, next_brk, next_sbrk,
                                           next_shmdt);
}

Extent pages_at(const void* address, std::size_t size) { return Extent::of(address, size).pages(); }

// These return what `call` does, which fails with -1 as a number or a pointer.
auto passing(auto change, Extent pages, auto call) {
  if (!may_be_registered(pages)) return call();
  decltype(call()) result{};
  const auto succeeds = [&] { return (result = call()) != decltype(result)(-1L); };
  change(pages, std::ref(succeeds));
  return result;
}

auto unmapping(Extent pages, auto call) { return passing(address_space::unmap, pages, call); }

auto protecting(Extent pages, int protection, auto call) {
  const auto change = [protection](Extent part, const address_space::Call& made) {
    address_space::protect(part, protection, made);
  };
  return passing(change, pages, call);
}

void* mapping(auto& next, void* address, std::size_t size, int protection, int flags, int fd,
              auto offset) {
  const auto call = [&] { return next.get()(address, size, protection, flags, fd, offset); };
  if ((flags & (MAP_FIXED | MAP_FIXED_NOREPLACE)) == MAP_FIXED) {
    return unmapping(pages_at(address, size), call);
  }
  void* result = call();
  if (result != MAP_FAILED && may_be_registered(pages_at(result, size))) {
    address_space::found_unmapped(pages_at(result, size));
  }
  return result;
}

// What goes if the break is lowered to `end`.
Extent pages_above(std::uintptr_t end) {
  const auto now = reinterpret_cast<std::uintptr_t>(next_sbrk.get()(0));
  return {Extent{0, end}.pages().end, Extent{0, now}.pages().end};
}

}  // namespace

IWARP_EXPORT void* mmap(void* address, std::size_t size, int protection, int flags, int fd,
                        off_t offset) noexcept {
  return mapping(next_mmap, address, size, protection, flags, fd, offset);
}

IWARP_EXPORT void* mmap64(void* address, std::size_t size, int protection, int flags, int fd,
                          off64_t offset) noexcept {
  return mapping(next_mmap64, address, size, protection, flags, fd, offset);
}

IWARP_EXPORT int munmap(void* address, std::size_t size) noexcept {
  return unmapping(pages_at(address, size), [&] { return next_munmap.get()(address, size); });
}

IWARP_EXPORT void* mremap(void* address, std::size_t size, std::size_t new_size, int flags,
                          ...) noexcept {
  std::va_list more;
  va_start(more, flags);
  void* target = (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0 ? va_arg(more, void*) : nullptr;
  va_end(more);

  const Extent pages = pages_at(address, size);
  const Extent fixed = (flags & MREMAP_FIXED) != 0 ? pages_at(target, new_size) : Extent{};
  Extent result;
  const auto change = [&](Extent /*both*/, const address_space::Call& made) {
    address_space::remap(pages, fixed, result, made);
  };
  return passing(change, pages.joined(fixed), [&] {
    void* moved = next_mremap.get()(address, size, new_size, flags, target);
    result = pages_at(moved, new_size);
    return moved;
  });
}

IWARP_EXPORT int mprotect(void* address, std::size_t size, int protection) noexcept {
  return protecting(pages_at(address, size), protection,
                    [&] { return next_mprotect.get()(address, size, protection); });
}

// What a key allows differs from thread to thread.
IWARP_EXPORT int pkey_mprotect(void* address, std::size_t size, int protection, int key) noexcept {
  return protecting(pages_at(address, size), key > 0 ? PROT_NONE : protection,
                    [&] { return next_pkey_mprotect.get()(address, size, protection, key); });
}

IWARP_EXPORT int brk(void* end) noexcept {
  // The kernel takes a null pointer for a question.
  const Extent pages =
      end != nullptr ? pages_above(reinterpret_cast<std::uintptr_t>(end)) : Extent{};
  return unmapping(pages, [&] { return next_brk.get()(end); });
}

IWARP_EXPORT void* sbrk(std::intptr_t change) noexcept {
  const auto call = [&] { return next_sbrk.get()(change); };
  if (change >= 0) return call();
  return unmapping(pages_above(reinterpret_cast<std::uintptr_t>(next_sbrk.get()(0)) + change),
                   call);
}

IWARP_EXPORT int shmdt(const void* address) noexcept {
  return passing(address_space::unmap_some,
                 {reinterpret_cast<std::uintptr_t>(address), UINTPTR_MAX},
                 [&] { return next_shmdt.get()(address); });
}

}  // namespace iwarp::dropin
