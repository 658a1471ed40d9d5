// The one translation unit that defines the tracepoints. Their probes are in probes/module.cpp.
#define LTTNG_UST_TRACEPOINT_DEFINE
#define LTTNG_UST_TRACEPOINT_PROBE_DYNAMIC_LINKAGE

#include "trace/cm_provider.hpp"
#include "trace/rdma_provider.hpp"

#include <atomic>

#include "trace/registration.hpp"
#include "trace/stacking.hpp"
#include "trace/start.hpp"
#include "trace/unload.hpp"

namespace iwarp::trace {
namespace {

std::atomic<void (*)()> registered_exit_hook{nullptr};

[[gnu::destructor]] void unload() {
  if (const auto exit_hook = registered_exit_hook.load()) exit_hook();
  if (!leaves_calls_to_tracer)
    lttng_ust_tracepoint(iwarp_rdma, exit, Label{TraceId{}}, exit_status());
}

}  // namespace

void start() { register_tracepoints_once(); }

void before_unload(void (*exit_hook)()) { registered_exit_hook = exit_hook; }

}  // namespace iwarp::trace
