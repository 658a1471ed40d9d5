// A packet names only the queue pair that it goes to. So each direction is followed by itself, and
// which two make a connection is settled when the capture has been read.
#pragma once

#include <array>
#include <optional>

#include "tools/explain/captures/infiniband/requests.hpp"
#include "tools/explain/captures/infiniband/responses.hpp"

namespace iwarp::tools::captures::ib {

struct Exchange;

// All that goes from one host to another.
struct Path {
  Host source;
  Host destination;
  Transport transport{};
  Path* back = nullptr;

  bool is_heard = false;
  bool has_answers = false;  // which shows that something came the other way
  std::uint64_t packets = 0;
  std::uint64_t copies = 0;
  std::optional<std::uint16_t> ip_id;
  bool counts_ip_ids = false;
  // NAKs and packets sent again. Each may make the other host repeat a packet at once.
  std::uint64_t retransmit_triggers = 0;
  std::optional<std::uint32_t> reported_mtu;
  bool reported_unreachable = false;

  bool is_left_out() const { return !is_heard && back->has_answers; }
};

// What one queue pair is sent: its peer's requests, and the answers to its own.
struct Direction {
  Path* path = nullptr;
  std::uint32_t qp = 0;
  std::uint32_t source_qp = 0;  // of datagrams
  Exchange* exchange = nullptr;
  Direction* back = nullptr;

  Service service = Service::rc;
  std::uint16_t udp_port = 0;
  Timestamp first_time{};
  Timestamp last_time{};
  Requests requests;
  Responses responses;
  std::uint64_t ecn_marks = 0;
  std::uint64_t cnps = 0;

  bool empty() const { return requests.empty() && responses.empty(); }
};

// The connection manager's messages for one connection.
struct Exchange {
  struct Party {
    Path* path = nullptr;        // to the other
    Direction* sends = nullptr;  // to the other's queue pair, if a message names that
    CmFacts cm;
    std::optional<Address> address;
    std::optional<int> rnr_retry;
  };

  std::array<Party, 2> parties;  // the initiator first
  std::optional<std::uint32_t> psn;
  std::optional<Service> service;
  std::optional<int> retry_cnt;
  std::optional<std::uint32_t> path_mtu;
  Timestamp first_time{};
  std::optional<Timestamp> ended_at;
};

}  // namespace iwarp::tools::captures::ib
