// Holds a queue pair's requests against their answers. A capture may lack any packet, so a missing
// answer proves nothing: a NAK does, or a sender that tries again and again.
#pragma once

#include "tools/explain/captures/infiniband/requests.hpp"
#include "tools/explain/captures/infiniband/responses.hpp"

namespace iwarp::tools::captures::ib {

struct StallContext {
  std::optional<int> retry_cnt;
  std::optional<int> rnr_retry;
  std::optional<Timestamp> disconnected_at;
  Timestamp capture_end{};
  bool peer_is_heard = false;     // the capture has some packet from the peer's host
  bool peer_is_left_out = false;  // it has none, although there were some
};

std::optional<Stall> find_stall(const Requests& requests, const Responses& responses,
                                const StallContext& context);

}  // namespace iwarp::tools::captures::ib
