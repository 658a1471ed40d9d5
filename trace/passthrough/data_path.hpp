#pragma once

#include <infiniband/verbs.h>

namespace iwarp::trace::passthrough {

// Puts the tracer between a newly opened device and the inline verbs that post and poll.
void hook_data_path(ibv_context& context);

}  // namespace iwarp::trace::passthrough
