// The device's enumerators as rdma-core numbers them, which is also how traces name them.
#pragma once

#include <infiniband/verbs.h>

#include "iwarp/work.hpp"

namespace iwarp::device {

ibv_wc_status to_verbs(Status status);
ibv_wc_opcode to_verbs(Operation operation);
const char* name_of(Operation operation);

}  // namespace iwarp::device
