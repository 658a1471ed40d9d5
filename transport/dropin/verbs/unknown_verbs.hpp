// Verbs that are newer than this library cannot be interposed. libibverbs passes each to a private
// table of the context, and fills a new table with operations that fail with EOPNOTSUPP, each in
// its verb's own way. With such a table in our contexts, those verbs fail as on an older adapter.
#pragma once

#include <infiniband/verbs.h>

#include <array>
#include <cstddef>

namespace iwarp::dropin {

// libibverbs reads fields of its own behind an ibv_device. Zeros say that the device has no
// options.
struct PaddedDevice : ibv_device {
  std::array<std::byte, 512> private_to_libibverbs{};
};

// For verbs_context::priv. Null if the process has not loaded libibverbs.
verbs_ex_private* refusing_operations();

}  // namespace iwarp::dropin
