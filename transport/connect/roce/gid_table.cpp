#include "transport/connect/roce/gid_table.hpp"

#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <tuple>

#include "cm/special_addresses.hpp"
#include "trace/cm_events.hpp"
#include "transport/system/local_address.hpp"

namespace iwarp::connect {
namespace {

using Family = Address::Family;

// Containers often have no IPv6. ISATAP's form of a link-local address (RFC 5214 section 6.1) holds
// the IPv4 one, so other hosts reach the first two GIDs all the same.
constexpr std::array<std::uint8_t, 12> kIsatapPrefix{0xFE, 0x80, 0, 0, 0,    0,
                                                     0,    0,    0, 0, 0x5E, 0xFE};
constexpr unsigned kHasCarrier = 0x10000;  // IFF_LOWER_UP, which the C library's header lacks

struct HostAddress {
  Address address;
  unsigned interface = 0;
  bool has_carrier = false;
};

bool is_link_local(const Address& address) {
  return address.family == Family::ipv6 && address.ip[0] == 0xFE && address.ip[1] >> 6 == 2;
}

std::vector<HostAddress> host_addresses() {
  ifaddrs* first = nullptr;
  checked(::getifaddrs(&first), "getifaddrs");
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> list{first, ::freeifaddrs};
  std::vector<HostAddress> all;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const Address address = cm::address_in(entry->ifa_addr);
    if (address.family == Family::unspecified || (entry->ifa_flags & IFF_UP) == 0) continue;
    all.push_back({address, ::if_nametoindex(entry->ifa_name),
                   (entry->ifa_flags & (kHasCarrier | IFF_RUNNING)) != 0});
  }
  return all;
}

// That of the default route, if there is one. No packet is sent.
Address default_source() {
  try {
    return source_for({.family = Family::ipv4, .ip = {198, 51, 100, 1}, .port = 1});
  } catch (const std::system_error&) {
    return {};
  }
}

// The main one first. A peer on another host could do nothing with loopback's.
std::vector<HostAddress> offered_among(std::vector<HostAddress> all, const Address& only) {
  const auto is_named = [&](const HostAddress& host) { return host.address.ip == only.ip; };
  const auto named = std::ranges::find_if(all, is_named);
  if (!is_loopback(only)) {
    if (named == all.end()) throw_error(EADDRNOTAVAIL, "the GID address is not one of this host");
    return {*named};
  }
  const HostAddress loopback{loopback_like({.family = Family::ipv4}), ::if_nametoindex("lo")};
  std::erase_if(all, [](const HostAddress& host) {
    return is_loopback(host.address) || is_link_local(host.address) || !host.has_carrier;
  });
  if (all.empty()) return {loopback};
  std::ranges::stable_sort(all, {}, [main = default_source()](const HostAddress& host) {
    return std::pair{host.address != main, host.address.family};
  });
  return all;
}

}  // namespace

wire::Gid gid_of(const Address& address) {
  if (address.family != Family::ipv4) return address.ip;
  const auto& ip = address.ip;
  return {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, ip[0], ip[1], ip[2], ip[3]};
}

Address address_of(const wire::Gid& gid, std::uint32_t scope) {
  if (wire::is_ipv4(gid) || std::equal(kIsatapPrefix.begin(), kIsatapPrefix.end(), gid.begin()))
    return {.family = Family::ipv4, .ip = {gid[12], gid[13], gid[14], gid[15]}};
  Address address{.family = Family::ipv6, .ip = gid};
  if (is_link_local(address)) address.scope = scope;
  return address;
}

unsigned interface_with(const Address& address) {
  constexpr unsigned kLoopbackInterface = 1;  // in every network namespace
  if (is_loopback(address)) return kLoopbackInterface;
  for (const HostAddress& host : host_addresses()) {
    if (host.address.ip == address.ip) return host.interface;
  }
  return 0;
}

GidTable::GidTable(const Address& only) : entries_{first_entries(only)} {
  for (const HostAddress& host : host_addresses()) local_.push_back(host.address);
}

std::vector<GidTable::Entry> GidTable::first_entries(const Address& only) {
  const std::vector<HostAddress> all = host_addresses();
  const std::vector<HostAddress> offered = offered_among(all, only);

  HostAddress first = offered.front();
  const auto link_local = std::ranges::find_if(all, [&](const HostAddress& host) {
    return host.interface == first.interface && is_link_local(host.address);
  });
  if (first.address.family == Family::ipv6 && link_local != all.end()) first = *link_local;
  wire::Gid first_gid = gid_of(first.address);
  if (first.address.family == Family::ipv4) std::ranges::copy(kIsatapPrefix, first_gid.begin());
  std::vector<Entry> entries;
  add(entries, first_gid, first.address, first.interface);
  for (const HostAddress& host : offered)
    add(entries, gid_of(host.address), host.address, host.interface);
  return entries;
}

void GidTable::add(std::vector<Entry>& entries, const wire::Gid& gid, const Address& address,
                   unsigned interface) {
  if (entries.size() == kLength) return;
  for (const bool is_roce_v2 : {false, true})
    entries.push_back({gid, address, interface, is_roce_v2});
}

std::optional<GidTable::Entry> GidTable::at(std::size_t index) const {
  const std::scoped_lock lock{mutex_};
  return index < entries_.size() ? std::optional{entries_[index]} : std::nullopt;
}

std::optional<std::uint8_t> GidTable::find(const wire::Gid& gid, bool is_roce_v2) const {
  const std::scoped_lock lock{mutex_};
  const auto entry = std::ranges::find_if(entries_, [&](const Entry& candidate) {
    return candidate.gid == gid && candidate.is_roce_v2 == is_roce_v2;
  });
  if (entry == entries_.end()) return std::nullopt;
  return static_cast<std::uint8_t>(entry - entries_.begin());
}

std::uint8_t GidTable::index_for(const Address& local) {
  if (is_loopback(local) || is_wildcard(local)) return kMainIndex;
  if (const auto index = find(gid_of(local), true)) return *index;
  for (const HostAddress& host : host_addresses()) {
    if (host.address.ip != local.ip) continue;
    const std::scoped_lock lock{mutex_};
    local_.push_back(host.address);
    add(entries_, gid_of(host.address), host.address, host.interface);
  }
  return find(gid_of(local), true).value_or(kMainIndex);
}

bool GidTable::is_local(const Address& address) const {
  const std::scoped_lock lock{mutex_};
  return is_loopback(address) || std::ranges::any_of(local_, [&](const Address& own) {
           return own.family == address.family && own.ip == address.ip;
         });
}

bool GidTable::has_ipv6() const {
  const std::scoped_lock lock{mutex_};
  return std::ranges::find(local_, Family::ipv6, &Address::family) != local_.end();
}

wire::GlobalRoute GidTable::route(const ibv_ah_attr& address) const {
  const auto source = at(address.grh.sgid_index);
  if (!source) throw_error(EINVAL, "the port has no GID at sgid_index");
  const wire::GlobalRoute route{.source = source->gid,
                                .destination = std::bit_cast<wire::Gid>(address.grh.dgid),
                                .flow_label = address.grh.flow_label,
                                .traffic_class = address.grh.traffic_class,
                                .hop_limit = address.grh.hop_limit,
                                .is_roce_v2 = source->is_roce_v2};
  const Ends ends = ends_of(route);
  if (ends.source.family != ends.destination.family && !wire::is_multicast(route.destination)) {
    trace::note({}, trace::Note::unknown_peer, true);
    throw_error(ENETUNREACH, "the destination GID cannot be reached from the one at sgid_index");
  }
  return route;
}

GidTable::Ends GidTable::ends_of(const wire::GlobalRoute& route) const {
  const auto index = find(route.source, route.is_roce_v2);
  const Entry source = *at(index.value_or(kMainIndex));
  const Address destination = address_of(route.destination, source.interface);
  if (!is_local(destination)) return {source.address, destination};
  const Address loopback = loopback_like({.family = Family::ipv4});
  return {loopback, loopback};
}

}  // namespace iwarp::connect
