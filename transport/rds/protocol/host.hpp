// What all of a node's sessions share: its ports with their buffers, and its congestion map.
#pragma once

#include <deque>
#include <functional>
#include <map>

#include "iwarp/rds.hpp"
#include "transport/rds/protocol/congestion_map.hpp"
#include "transport/rds/protocol/counters.hpp"
#include "transport/rds/protocol/payload.hpp"

namespace iwarp::rds {

struct Datagram {
  Endpoint other;  // the sender of one that was received; otherwise where it was going
  std::uint64_t sequence = 0;
  Payload payload;
};

struct Port {
  bool can_send() const { return send_queued < options.send_buffer; }
  bool is_half_full() const { return send_queued >= options.send_buffer / 2; }

  std::uint16_t number = 0;
  SocketOptions options;

  std::size_t unacknowledged = 0;  // messages, wherever they are queued
  std::size_t send_queued = 0;     // bytes
  std::vector<Datagram> in_doubt;

  std::deque<Datagram> received;
  std::size_t receive_queued = 0;  // bytes
};

class Host {
 public:
  using CongestionObserver = std::function<void(std::uint16_t port, bool congested)>;

  explicit Host(const Address& own_address, CongestionObserver observer = {})
      : address{own_address}, observer_{std::move(observer)} {}

  // Port 0 picks a free one. Throws std::system_error.
  Port& bind(std::uint16_t number, const SocketOptions& options);
  // No session may still hold a message of it.
  void unbind(const Port& port);

  // False if the port's overdraft is used up. A message for an unbound port is discarded.
  [[nodiscard]] bool deliver(std::uint16_t number, Datagram datagram);
  // The port must have a message.
  Received read(Port& port, MutableBytes buffer);
  std::vector<InDoubt> take_in_doubt(Port& port) const;
  // From one of these ports to another, which must not be congested.
  void loop_back(const Port& from, std::uint16_t to, Bytes message);

  const CongestionMap& map() const { return map_; }
  // Grows with every change of the map.
  std::uint64_t map_version() const { return map_version_; }

  void describe(Snapshot& snapshot) const;

  const Address address;
  Counters counters;
  PayloadPool pool;

 private:
  std::uint16_t free_port();
  void set_congested(std::uint16_t number, bool congested);

  std::map<std::uint16_t, Port> ports_;
  std::uint16_t last_picked_ = 0x7FFF;
  CongestionMap map_;
  std::uint64_t map_version_ = 1;
  CongestionObserver observer_;
};

}  // namespace iwarp::rds
