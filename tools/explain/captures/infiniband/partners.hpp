// Finds the two directions of queue pairs whose connection manager was not seen.
#pragma once

#include <deque>

#include "tools/explain/captures/infiniband/direction.hpp"

namespace iwarp::tools::captures::ib {

// Sets `back` wherever the sequence numbers, UDP ports and times allow. Then gives the exchanges
// that did not name their queue pairs the directions that began while they lasted. Takes n log n.
void find_partners(std::deque<Direction>& directions, std::deque<Exchange>& exchanges);

}  // namespace iwarp::tools::captures::ib
