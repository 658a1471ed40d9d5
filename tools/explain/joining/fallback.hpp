// A responder that knows only MPA revision 1 hangs up on a request of revision 2, and the initiator
// tries again on a new TCP connection, as RFC 6581 allows. To its user that is one connection.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

// Indexes of two ends of one role.
struct Fallback {
  std::size_t first;
  std::size_t second;
};
std::vector<Fallback> find_fallbacks(std::span<const End* const> ends);

// Puts each such first attempt in front of the second, where they are ends of their own.
std::vector<End> fold_fallbacks(std::vector<End> ends);

void remark_on_fallback(Connection& connection);

}  // namespace iwarp::tools
