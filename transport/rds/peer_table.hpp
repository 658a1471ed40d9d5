// A node's peers, and the routing of events and completions to them. Used under the node's lock.
#pragma once

#include <map>

#include "transport/rds/peer.hpp"

namespace iwarp::rds {

class PeerTable {
 public:
  PeerTable(Host& host, Fabric& fabric, Alarm& alarm)
      : node_{host, fabric, alarm, [this] { hang_up_on_one(); }} {}

  Peer* find(const Address& address);
  // Null if the table is full of peers that are in use.
  Peer* find_or_add(const Address& address);
  void for_each(auto action) {
    for (auto& [address, peer] : peers_) action(peer);
  }
  bool are_drained() const;
  bool has_connections() const { return !node_.by_connection.empty(); }

  // Handles one batch of completions, and says whether there was any.
  bool reap();
  // From now on a completion makes the fabric's descriptor readable.
  void arm();

  // For the node's thread alone.
  [[nodiscard]] std::optional<Peer::Call> on_event(const CmEvent& event);
  void on_failed_call(Connection::Number number, const CallFailed& failure);
  void on_device_events();
  void on_time(Time now);

 private:
  Peer* owner_of(Connection::Number number) const;
  // Of those that `is_eligible` accepts, the one whose loss costs least.
  auto cheapest(auto is_eligible);
  bool forget_one();
  void hang_up_on_one();
  void on_request(const CmEvent& event);
  std::optional<Greeting> greeting_in(const CmEvent& request, const Address& source) const;
  void on_listener_event(const CmEvent& event);
  void lose_device(const Peer::Cause& cause);

  Peer::NodeParts node_;
  std::map<Address, Peer, AddressOrder> peers_;
};

}  // namespace iwarp::rds
