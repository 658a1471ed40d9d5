#pragma once

#include <infiniband/verbs.h>

#include "iwarp/work.hpp"

namespace iwarp::dropin {

constexpr Access to_access(unsigned flags) {
  return {.local_write = (flags & IBV_ACCESS_LOCAL_WRITE) != 0,
          .remote_read = (flags & IBV_ACCESS_REMOTE_READ) != 0,
          .remote_write = (flags & IBV_ACCESS_REMOTE_WRITE) != 0,
          .remote_atomic = (flags & IBV_ACCESS_REMOTE_ATOMIC) != 0};
}

}  // namespace iwarp::dropin
