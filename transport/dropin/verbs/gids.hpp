// The port's GID table.
#pragma once

namespace iwarp::dropin {

// Empty entries included.
int gid_table_length();

}  // namespace iwarp::dropin
