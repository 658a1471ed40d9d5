// iwarp rds, as the command sees it. The work is done by libexec/iwarp-rds, so that the command
// links neither the RDS library nor rdma-core.
#pragma once

#include "tools/common/child.hpp"

namespace iwarp::tools::rds {

// `words` follow "iwarp rds". Returns an exit code only if the helper was not started.
int launch_helper(const Arguments& words);

}  // namespace iwarp::tools::rds
