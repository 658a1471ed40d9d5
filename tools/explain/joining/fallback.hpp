// A responder that knows only MPA revision 1 hangs up on a request of revision 2, and the initiator
// tries again on a new TCP connection, as RFC 6581 allows. To its user that is one connection.
#pragma once

#include <vector>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

// Whether the responder hung up, with no reply, on a request that could be made again in
// revision 1.
bool invites_fallback(const End& end);

// Puts each such first attempt in front of the second, where they are ends of their own.
std::vector<End> fold_fallbacks(std::vector<End> ends);

void remark_on_fallback(Connection& connection);

}  // namespace iwarp::tools
