// The one translation unit in which LTTng generates its probes. Its own copy of the tracepoints is
// never fired, and shows which are on.
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE

#include "trace/probes/module.hpp"

#include <lttng/ust-compiler.h>
#include <lttng/ust-fork.h>

// In C++, LTTng withdraws a provider from a static object's destructor. For a module that is loaded
// late, that would be before the program's exit handlers and our last events.
#undef LTTNG_UST_DECLARE_CONSTRUCTOR_DESTRUCTOR
#define LTTNG_UST_DECLARE_CONSTRUCTOR_DESTRUCTOR(provider, offer, withdraw, ...)             \
  static const bool LTTNG_UST_COMPILER_COMBINE_TOKENS(offered_, provider) = (offer(), true); \
  [[gnu::destructor]] static void LTTNG_UST_COMPILER_COMBINE_TOKENS(withdraw_, provider)() { \
    withdraw();                                                                              \
  }

#include "trace/cm_provider.hpp"
#include "trace/rdma_provider.hpp"
#include "trace/rds_provider.hpp"

// Exported for liblttng-ust-fd. Calls `close` unless the descriptor is LTTng's and the caller is
// not.
extern "C" int lttng_ust_safe_close_fd(int fd, int (*close)(int));

namespace iwarp::trace {
namespace {

// The probes call the function pointers that LTTng's destructor clears: see registration.hpp. Being
// defined later, this one runs before it.
[[gnu::destructor]] void keep_tracepoints_at_exit() { ++lttng_ust_tracepoint_ptrs_registered; }

}  // namespace

const Module iwarp_lttng_module{
    .is_recorded = []() -> bool { return lttng_ust_tracepoint_enabled(iwarp_rdma, exit); },
    .owns_descriptor =
        [](int fd) { return lttng_ust_safe_close_fd(fd, [](int) { return 0; }) != 0; },
    .before_fork = lttng_ust_before_fork,
    .after_fork_in_parent = lttng_ust_after_fork_parent,
    .after_fork_in_child = lttng_ust_after_fork_child};

}  // namespace iwarp::trace
