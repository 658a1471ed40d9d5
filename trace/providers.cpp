// The one translation unit in which LTTng generates its probes.
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE

#include "trace/cm_provider.hpp"
#include "trace/rdma_provider.hpp"
