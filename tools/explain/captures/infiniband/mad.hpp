// The management datagrams of InfiniBand's connection manager, with rdma_cm's addresses.
#pragma once

#include <optional>

#include "tools/explain/captures/infiniband/headers.hpp"

namespace iwarp::tools::captures::ib {

// What a message lacks, or the snap length cut off, is empty.
struct Mad {
  CmMessage message{};
  std::uint32_t local_id = 0;
  std::uint32_t remote_id = 0;  // 0 if the sender knows none

  std::optional<std::uint32_t> local_qp;   // REQ, REP
  std::optional<std::uint32_t> remote_qp;  // DREQ
  std::optional<std::uint32_t> psn;        // REQ, REP
  std::optional<int> rnr_retry;            // REQ, REP: for the receiver's queue pair
  std::optional<int> reject_reason;
  Bytes private_data;  // without the zeros that pad it

  // Of a REQ.
  std::optional<Service> service;
  std::optional<int> retry_cnt;
  std::optional<std::uint32_t> path_mtu;
  std::optional<Address> source;
  std::optional<Address> destination;
};

// Nothing for another class of management, or if not even the two IDs were captured.
std::optional<Mad> parse_mad(const Packet& packet);

}  // namespace iwarp::tools::captures::ib
