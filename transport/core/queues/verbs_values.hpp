// The device's enumerators as rdma-core numbers them, which is also how traces name them.
#pragma once

#include <infiniband/verbs.h>

#include "iwarp/work.hpp"

namespace iwarp::core {

ibv_wc_status to_verbs(Status status);
ibv_wc_opcode to_verbs(Operation operation);
const char* name_of(Operation operation);

constexpr Access to_access(unsigned flags) {
  return {.local_write = (flags & IBV_ACCESS_LOCAL_WRITE) != 0,
          .remote_read = (flags & IBV_ACCESS_REMOTE_READ) != 0,
          .remote_write = (flags & IBV_ACCESS_REMOTE_WRITE) != 0,
          .remote_atomic = (flags & IBV_ACCESS_REMOTE_ATOMIC) != 0};
}

}  // namespace iwarp::core
