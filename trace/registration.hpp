// For the one file of a library that defines tracepoints, after its providers.
//
// LTTng's header registers them in a constructor and withdraws them in a destructor, each of which
// acts only for the first or the last user. We count one user more, so that neither does: a process
// that uses no RDMA must not load LTTng, and as one exits, its other threads may be about to call
// the function pointers that the destructor clears.
#pragma once

#include <lttng/tracepoint.h>
#include <pthread.h>

#include <utility>

#include "trace/probes/loader.hpp"
#include "trace/record_safely.hpp"

namespace iwarp::trace {

[[gnu::constructor(101)]] static void put_off_registration() {
  lttng_ust_tracepoint_dlopen_ptr = &lttng_ust_tracepoint_dlopen;
  ++lttng_ust_tracepoint_registered;
  ++lttng_ust_tracepoint_ptrs_registered;
}

static void register_tracepoints() {
  if (!load_probes()) return;
  const int users = std::exchange(lttng_ust_tracepoint_ptrs_registered, 0);
  lttng_ust__tracepoints__ptrs_init();
  lttng_ust_tracepoint_ptrs_registered = users;
}

static void register_tracepoints_once() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  ::pthread_once(&once, [] { record_safely(register_tracepoints); });
}

}  // namespace iwarp::trace
