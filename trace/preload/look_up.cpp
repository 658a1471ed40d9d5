// Interposes dlsym and dlvsym. A look-up in a handle searches only that library and what it needs,
// so a program that loads rdma-core with dlopen() would pass a preloaded library by.
//
// The C library tells the caller by the return address, which is what RTLD_NEXT and RTLD_DEFAULT
// depend on. So a look-up that is none of ours is passed on by a jump, and not a call. dlopen() is
// left alone, and with it $ORIGIN and RUNPATH.

#include <gnu/libc-version.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <string_view>

#include "trace/preload/symbol_table.hpp"

// Without the attribute it is the optimiser that makes the jump: see CMakeLists.txt.
#if __has_cpp_attribute(clang::musttail)
#define IWARP_JUMP [[clang::musttail]] return
#else
#define IWARP_JUMP return
#endif

namespace iwarp::trace {
namespace {

using LookUp = void*(void*, const char*) noexcept;
using LookUpVersion = void*(void*, const char*, const char*) noexcept;

constinit std::atomic<void*> dlsym_after_ours{nullptr};
constinit std::atomic<void*> dlvsym_after_ours{nullptr};

const link_map& this_library() { return *library_at(&dlsym_after_ours); }

[[gnu::noinline]] void* find_after_ours(const char* name) {
  for (const link_map* later = this_library().l_next; later != nullptr; later = later->l_next) {
    if (void* found = function_in(*later, name)) return found;
  }
  return function_in(*library_at(::gnu_get_libc_version()), name);  // it was loaded before us
}

template <typename Function>
Function* after_ours(std::atomic<void*>& known, const char* name) {
  if (known.load(std::memory_order_relaxed) == nullptr)
    known.store(find_after_ours(name), std::memory_order_relaxed);
  return reinterpret_cast<Function*>(known.load(std::memory_order_relaxed));
}

LookUp* next_dlsym() { return after_ours<LookUp>(dlsym_after_ours, "dlsym"); }
LookUpVersion* next_dlvsym() { return after_ours<LookUpVersion>(dlvsym_after_ours, "dlvsym"); }

// Later another thread could be changing the list of libraries.
[[gnu::constructor]] void find_look_ups() {
  next_dlsym();
  next_dlvsym();
}

bool is_ahead_of_us(const link_map& library) {
  for (const link_map* ahead = this_library().l_prev; ahead != nullptr; ahead = ahead->l_prev) {
    if (ahead == &library) return true;
  }
  return false;
}

// Our function of that name, if the look-up may have to give it.
[[gnu::noinline]] void* stand_in_for(void* handle, const char* name, const void* return_address) {
  if (handle == RTLD_DEFAULT || handle == RTLD_NEXT) return nullptr;
  void* ours = function_in(this_library(), name);
  const link_map* caller = ours == nullptr ? nullptr : library_at(return_address);
  // We, or a wrapper that we forward to, are looking for what comes next. Ours would be a loop.
  const bool is_forwarding =
      caller != nullptr && !is_ahead_of_us(*caller) && function_in(*caller, name) != nullptr;
  return is_forwarding ? nullptr : ours;
}

// By the beginning of the name, since Python's wheels add a hash to it. The tracer also stands in
// front of the drop-in library.
bool is_of_rdma_core(const void* function) {
  constexpr std::array<std::string_view, 5> kLibraries{"libibverbs", "librdmacm", "libmlx4",
                                                       "libmana", "libiwarp-dropin"};
  const link_map* library = library_at(function);
  if (library == nullptr) return false;
  std::string_view file{library->l_name};
  file.remove_prefix(file.rfind('/') + 1);
  return std::ranges::any_of(kLibraries, [file](auto name) { return file.starts_with(name); });
}

}  // namespace
}  // namespace iwarp::trace

#pragma GCC visibility push(default)

extern "C" void* dlsym(void* handle, const char* name) noexcept {
  using namespace iwarp::trace;
  void* ours = stand_in_for(handle, name, __builtin_return_address(0));
  if (ours == nullptr) IWARP_JUMP next_dlsym()(handle, name);
  void* found = next_dlsym()(handle, name);
  return is_of_rdma_core(found) ? ours : found;
}

extern "C" void* dlvsym(void* handle, const char* name, const char* version) noexcept {
  using namespace iwarp::trace;
  void* ours = stand_in_for(handle, name, __builtin_return_address(0));
  if (ours == nullptr) IWARP_JUMP next_dlvsym()(handle, name, version);
  // An older version takes other structures. The caller's look-up comes last, for dlerror().
  const void* current = next_dlsym()(handle, name);
  void* found = next_dlvsym()(handle, name, version);
  return found == current && is_of_rdma_core(found) ? ours : found;
}

#pragma GCC visibility pop
