// Sorts a capture's RoCE and InfiniBand packets into directions and exchanges. Memory grows with
// the queue pairs, and not with the packets.
#pragma once

#include <deque>
#include <unordered_map>

#include "tools/explain/captures/infiniband/direction.hpp"
#include "tools/explain/captures/infiniband/duplicate_filter.hpp"
#include "tools/explain/captures/infiniband/link_events.hpp"
#include "tools/explain/captures/infiniband/mad.hpp"

namespace iwarp::tools::captures::ib {

class Traffic {
 public:
  // False for a copy of an earlier packet.
  bool add(const Packet& packet);
  void add(const Undelivered& report);
  // Null unless RoCE has passed between the two, either way.
  Path* find_path(const Host& source, const Host& destination);

  std::deque<Direction>& directions() { return directions_; }
  std::deque<Exchange>& exchanges() { return exchanges_; }
  bool has_copies() const { return has_copies_; }
  std::uint64_t unknown_opcodes() const { return unknown_opcodes_; }

 private:
  using Hosts = std::pair<Host, Host>;
  // A path, and a number that its destination gave out, with the sender's for a datagram.
  using Key = std::pair<const Path*, std::uint64_t>;
  struct Hash {
    std::size_t operator()(const Hosts& hosts) const;
    std::size_t operator()(const Key& key) const;
  };
  struct PartyRef {
    Exchange* exchange;
    std::size_t party;
  };

  Path& path_of(const Packet& packet);
  bool is_a_copy(Path& path, const Packet& packet);
  Direction& begin_direction(Path& path, std::uint32_t qp, std::uint32_t source_qp = 0);
  Direction* find_direction(const Path& path, std::uint32_t qp, std::uint32_t source_qp = 0);
  void add_data(Path& path, const Packet& packet);

  PartyRef find_sender(Path& path, const Mad& mad, Timestamp time);
  void add_mad(Path& path, const Mad& mad, const Packet& packet);
  void learn_queue_pairs(PartyRef from, const Mad& mad);

  std::unordered_map<Hosts, Path, Hash> paths_;
  std::deque<Direction> directions_;
  std::unordered_map<Key, Direction*, Hash> latest_;
  std::deque<Exchange> exchanges_;
  std::unordered_map<Key, PartyRef, Hash> parties_;  // by a party's path and its own ID
  DuplicateFilter duplicates_;
  bool has_copies_ = false;
  std::uint64_t unknown_opcodes_ = 0;
};

}  // namespace iwarp::tools::captures::ib
