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

std::atomic<void (*)()> registered_last_words{nullptr};

[[gnu::destructor]] void unload() {
  if (const auto last_words = registered_last_words.load()) last_words();
  if (!leaves_calls_to_tracer)
    lttng_ust_tracepoint(iwarp_rdma, exit, Label{Subject{}}, exit_status());
}

}  // namespace

void start() { register_tracepoints_once(); }

void before_unload(void (*last_words)()) { registered_last_words = last_words; }

}  // namespace iwarp::trace
