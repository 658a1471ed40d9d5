// For roce0, whose GIDs name only a host. The upper 16 bits of a queue pair's number are a TCP port
// that its process holds, so numbers are unique on the host and say where to call.
//
// Whoever answers on that port is the peer. A caller is believed if it is this user on this host.
// Any other shows a token, and its own port is asked whether that is right.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "transport/channels/datagram/multicast.hpp"
#include "transport/connect/by_hand/rendezvous.hpp"
#include "transport/connect/roce/gid_table.hpp"

namespace iwarp::connect {

class DatagramRouter;

class RoceRendezvous final : public Rendezvous {
 public:
  RoceRendezvous(core::Device& device, Settings settings, std::shared_ptr<GidTable> gids);

  // It may be in use. Loopback listens for it from now on.
  std::uint32_t propose_number();
  void modify(core::QueuePair& queue_pair, const ibv_qp_attr& given, int mask) override;
  void close() override;

  // The program has named this address of the host, so its UD queue pairs are reached there too.
  void take_datagrams_at(const Address& local);
  // It has asked for that address's GID. One that only receives names its address in no other way,
  // so the last counts as named once a UD queue pair is in RTR.
  void note_query(const Address& local);
  // Both throw if they cannot.
  void attach(core::QueuePair& queue_pair, const wire::Gid& group);
  void detach(const core::QueuePair& queue_pair, const wire::Gid& group);

  // For the router. The first is safe under any lock.
  bool is_absent(const Address& listener) const;
  void send_datagrams(const std::shared_ptr<channels::StreamUser>& sender, const Address& source,
                      const Address& listener);

 private:
  // 256 numbers.
  struct Block {
    link::Socket reservation;
    std::unique_ptr<ListenerName> name;
    std::vector<Address> listening;
    bool has_datagrams = false;
  };

  Route route(std::uint32_t number, const ibv_ah_attr& address, std::uint32_t peer_number) override;
  bool admits(const Caller& caller) override;
  bool is_proven(Caller& caller, const Side& side) override;
  bool is_trusted(const Caller& caller) const override { return caller.is_same_user; }
  bool is_intended(const Route& /*route*/, const Address& /*local*/,
                   std::uint32_t /*proof*/) const override {
    return true;
  }

  void add_block();
  Block& block_of(std::uint32_t number);
  void listen(Block& block, Address local);
  void add_datagram_address(Address local);
  void expect_datagrams(std::uint32_t number);
  void accept_datagrams(const Caller& caller);
  void count_stranger(const std::shared_ptr<Connection>& connection, bool is_for_datagrams);

  std::shared_ptr<GidTable> gids_;
  std::map<std::uint16_t, Block> blocks_;  // by port
  std::uint32_t last_number_ = 0;
  std::map<std::string, std::uint64_t> tokens_;  // by the listener to which each is shown
  std::set<std::string> confirmed_;              // own listener, the peer's, and its token
  // Callers that are not known to be this user, oldest first: those that connect, and the others.
  std::array<std::deque<std::weak_ptr<Connection>>, 2> strangers_;

  std::shared_ptr<DatagramRouter> router_;
  std::vector<Address> datagram_addresses_;
  Address last_queried_;
  bool receives_datagrams_ = false;
  std::map<wire::Gid, std::shared_ptr<channels::MulticastGroup>> groups_;
};

constexpr std::uint16_t port_of(std::uint32_t queue_pair) {
  return static_cast<std::uint16_t>(queue_pair >> 8);
}

}  // namespace iwarp::connect
