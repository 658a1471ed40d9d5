// A snapshot as bytes, for another process on the same host.
#pragma once

#include <optional>
#include <vector>

#include "cm/bytes.hpp"
#include "iwarp/rds.hpp"

namespace iwarp::rds {

std::vector<std::byte> encode_snapshot(Snapshot snapshot);
// Nothing if it is cut short or of another version.
std::optional<Snapshot> decode_snapshot(Bytes bytes);

}  // namespace iwarp::rds
