// The one translation unit in which LTTng generates its probes.
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES

#include "trace/cm_provider.hpp"
#include "trace/rdma_provider.hpp"
#include "trace/rds_provider.hpp"
