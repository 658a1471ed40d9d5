// roce0's GIDs: the host's IP addresses, laid out as an adapter's. Each is there twice, for RoCE v1
// and then v2. The first pair is link-local, and the second has the main address.
#pragma once

#include <infiniband/verbs.h>

#include <optional>
#include <vector>

#include "iwarp/address.hpp"
#include "transport/system/fork.hpp"
#include "transport/wire/datagram.hpp"

namespace iwarp::connect {

wire::Gid gid_of(const Address& address);
// `scope` is for a link-local IPv6 address.
Address address_of(const wire::Gid& gid, std::uint32_t scope = 0);
// The index of the net device that has this address of the host, or 0.
unsigned interface_with(const Address& address);

class GidTable {
 public:
  static constexpr std::size_t kLength = 64;
  static constexpr std::uint8_t kMainIndex = 3;

  struct Entry {
    wire::Gid gid{};
    Address address;  // at which it is reached
    unsigned interface = 0;
    bool is_roce_v2 = false;
  };

  // It has `only`, unless that is a loopback address. Throws if the host lacks that.
  explicit GidTable(const Address& only);
  // What such a table would begin with.
  static std::vector<Entry> first_entries(const Address& only);

  // Empty past the last.
  std::optional<Entry> at(std::size_t index) const;
  std::optional<std::uint8_t> find(const wire::Gid& gid, bool is_roce_v2) const;
  // RoCE v2's for an address of this host, which is added if it is new. Loopback has the main one.
  std::uint8_t index_for(const Address& local);
  bool is_local(const Address& address) const;
  bool has_ipv6() const;

  // What an address handle or a queue pair's address vector names. Throws as an adapter's driver
  // would.
  wire::GlobalRoute route(const ibv_ah_attr& address) const;
  // The addresses behind a route's two GIDs. Within the host both are loopback's.
  struct Ends {
    Address source;
    Address destination;
  };
  Ends ends_of(const wire::GlobalRoute& route) const;

 private:
  static void add(std::vector<Entry>& entries, const wire::Gid& gid, const Address& address,
                  unsigned interface);

  mutable ForkSafeMutex mutex_{ForkStage::tables};
  std::vector<Entry> entries_;  // it only grows
  std::vector<Address> local_;
};

}  // namespace iwarp::connect
