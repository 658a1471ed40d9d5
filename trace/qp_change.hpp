#pragma once

#include <array>
#include <cstdint>

namespace iwarp::trace {

// The fields of iwarp_rdma:qp_modify. An attribute that the mask lacks is 0 or "none".
struct QpChange {
  using GidText = std::array<char, 46>;

  std::uint32_t mask = 0;
  const char* state = "none";
  std::uint32_t dest_qp_num = 0;
  GidText dgid{"none"};
  std::uint32_t dlid = 0;
  GidText gid{"none"};
  std::uint32_t lid = 0;
  std::uint32_t sq_psn = 0;
  std::uint32_t rq_psn = 0;
  std::uint32_t path_mtu = 0;  // in bytes
  std::uint32_t qp_access_flags = 0;
  std::uint32_t timeout = 0;
  std::uint32_t retry_cnt = 0;
  std::uint32_t rnr_retry = 0;
};

}  // namespace iwarp::trace
