// The ibv_wr_* interface, in which a list of requests is built call by call and then posted whole.
#pragma once

#include "transport/dropin/verbs/objects.hpp"

namespace iwarp::dropin {

// `operations` are IBV_QP_EX_WITH_* flags. Throws if one is not supported.
void check_work_operations(std::uint64_t operations);

void add_work_builder(ExtendedQp& qp);

}  // namespace iwarp::dropin
