// The outline of a stream of packets, for the ladder: runs of like packets, the first and the last.
#pragma once

#include <vector>

#include "tools/explain/captures/infiniband/headers.hpp"
#include "tools/explain/evidence/end.hpp"

namespace iwarp::tools::captures::ib {

struct Step {
  enum class Kind : std::uint8_t { request, sent_again, read_response, ack, rnr_nak, nak, cut_off };

  Timestamp time{};
  Kind kind{};
  std::uint8_t code = 0;    // of a NAK
  std::uint64_t count = 0;  // of messages, or else of packets
  std::uint32_t first_psn = 0;
  std::uint32_t last_psn = 0;
  // The last of the requests, and where it begins.
  WorkRequest request;
  std::uint32_t request_psn = 0;
};

class Steps {
 public:
  // The last step if it is alike, and otherwise a new one, extended to this packet.
  Step& extend(Step::Kind kind, const Packet& packet);

  // As much as is remembered of the request that has this packet.
  std::optional<WorkRequest> request_at(std::uint32_t psn) const;
  void append_to(std::vector<Moment>& timeline) const;

 private:
  std::vector<Step> steps_;
  std::uint64_t left_out_ = 0;
  Timestamp left_out_from_{};
};

}  // namespace iwarp::tools::captures::ib
