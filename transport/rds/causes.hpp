// What rdma-core reports, as the reason that the trace gives for the end of a connection.
#pragma once

#include <rdma/rdma_cma.h>

#include "trace/format.hpp"
#include "trace/rds_events.hpp"
#include "transport/rds/call_failed.hpp"

namespace iwarp::rds {

inline trace::rds::Cause cause_of(const CallFailed& failure) {
  return {"call", failure.call(), failure.code().value()};
}

inline trace::rds::Cause cause_of(rdma_cm_event_type event, int status = 0) {
  return {"cm_event", trace::parse_rdma_cm_event(event), static_cast<int>(event), status};
}

inline trace::rds::Cause cause_of(ibv_wc_status status) {
  return {"completion", trace::parse_wc_status(status), static_cast<int>(status)};
}

}  // namespace iwarp::rds
