// ThreadSanitizer knows a thread by the address of its stack, and aborts when glibc gives a forked
// child's thread the stack of one that stayed in the parent, such as ours. Those stacks are too
// small if the child wants more.
#include <pthread.h>

#include <cstddef>

#include "trace/probes/fork.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_acquire(void*);

namespace iwarp::trace {
namespace {

void ask_for_larger_stacks() {
  constexpr std::size_t kMore = 64 << 10;
  pthread_attr_t attributes;
  std::size_t size = 0;
  pthread_getattr_default_np(&attributes);
  pthread_attr_getstacksize(&attributes, &size);
  pthread_attr_setstacksize(&attributes, size + kMore);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

[[gnu::constructor]] void watch_for_forks() {
  static constinit ForkHandlers handlers{.in_child = ask_for_larger_stacks};
  if (&__tsan_acquire != nullptr) on_fork(ForkOrder::no_locks, handlers);
}

}  // namespace
}  // namespace iwarp::trace
