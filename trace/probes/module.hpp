// What libiwarp-lttng gives to the library that loads it.
#pragma once

#include <csignal>

namespace iwarp::trace {

struct Module {
  bool (*is_recorded)();
  bool (*owns_descriptor)(int fd);
  void (*before_fork)(sigset_t* saved_mask);
  void (*after_fork_in_parent)(sigset_t* saved_mask);
  void (*after_fork_in_child)(sigset_t* saved_mask);
};

extern "C" [[gnu::visibility("default")]] const Module iwarp_lttng_module;

}  // namespace iwarp::trace
