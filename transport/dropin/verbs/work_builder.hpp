// The ibv_wr_* interface, in which a list of requests is built call by call and then posted whole.
#pragma once

#include "transport/dropin/verbs/objects.hpp"

namespace iwarp::dropin {

// `operations` are IBV_QP_EX_WITH_* flags. Throws if one is not supported.
void add_work_builder(Qp& qp, std::uint64_t operations);

}  // namespace iwarp::dropin
