#include "transport/link/udp_socket.hpp"

#include <sys/socket.h>

#include "cm/socket_address.hpp"
#include "cm/special_addresses.hpp"
#include "trace/cm_events.hpp"
#include "transport/system/descriptor_room.hpp"
#include "transport/system/local_address.hpp"

namespace iwarp::link {
namespace {

in_addr to_in_addr(const Address& address) {
  in_addr ipv4{};
  std::memcpy(&ipv4, address.ip.data(), sizeof ipv4);
  return ipv4;
}

}  // namespace

UdpSocket::UdpSocket(Address::Family family)
    : fd_{lasting_descriptor(::socket(family == Address::Family::ipv4 ? AF_INET : AF_INET6,
                                      SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
                             "socket")} {}

template <typename Value>
int UdpSocket::set(int level, int name, const Value& value) const {
  return ::setsockopt(fd(), level, name, &value, sizeof value) == 0 ? 0 : errno;
}

void UdpSocket::bind(const Address& local) const {
  const sockaddr_in6 storage = cm::to_sockaddr(local);
  if (::bind(fd(), reinterpret_cast<const sockaddr*>(&storage), sizeof storage) == 0) return;
  const int error = errno;
  trace::socket_error({.local = local}, "bind", error);
  throw_error(error, "cannot bind " + local.to_string());
}

UdpSocket UdpSocket::bound_to(const Address& local, std::optional<bool> ipv6_only) {
  UdpSocket socket{local.family};
  if (ipv6_only && local.family == Address::Family::ipv6)
    socket.set(IPPROTO_IPV6, IPV6_V6ONLY, *ipv6_only ? 1 : 0);
  socket.bind(local);
  return socket;
}

UdpSocket UdpSocket::asking(const Address& local) {
  UdpSocket socket = bound_to(local, {});
  if (local.family == Address::Family::ipv4) {
    socket.set(IPPROTO_IP, IP_RECVERR, 1);
  } else {
    socket.set(IPPROTO_IPV6, IPV6_RECVERR, 1);
  }
  return socket;
}

UdpSocket UdpSocket::for_group(const Address& group, int buffer_size) {
  UdpSocket socket{group.family};
  socket.set(SOL_SOCKET, SO_REUSEADDR, 1);
  socket.set(SOL_SOCKET, SO_RCVBUF, buffer_size);
  socket.set(IPPROTO_IP, IP_MULTICAST_ALL, 0);
  socket.bind(group);
  return socket;
}

// Bound to a group, it can receive nothing but what it joins. So it listens nowhere.
UdpSocket UdpSocket::sending_to_groups(const Address& interface) {
  UdpSocket socket = for_group({.family = Address::Family::ipv4, .ip = {239, 193, 0, 0}}, 0);
  if (const int error = socket.set(IPPROTO_IP, IP_MULTICAST_IF, to_in_addr(interface)))
    throw_error(error, "cannot send multicast from " + interface.to_string());
  socket.set(IPPROTO_IP, IP_MULTICAST_LOOP, is_loopback(interface) ? 1 : 0);
  return socket;
}

Address UdpSocket::local() const { return unmapped(name_of_socket(fd())); }

int UdpSocket::join(const Address& group, const Address& interface) const {
  return set(IPPROTO_IP, IP_ADD_MEMBERSHIP, ip_mreq{to_in_addr(group), to_in_addr(interface)});
}

int UdpSocket::send(Bytes bytes, const Address& to) const {
  const sockaddr_in6 storage = cm::to_sockaddr(to);
  const auto* address = reinterpret_cast<const sockaddr*>(&storage);
  return ::sendto(fd(), bytes.data(), bytes.size(), 0, address, sizeof storage) < 0 ? errno : 0;
}

UdpSocket::Received UdpSocket::receive(MutableBytes buffer) const {
  sockaddr_in6 storage{};
  socklen_t size = sizeof storage;
  const ssize_t received = ::recvfrom(fd(), buffer.data(), buffer.size(), 0,
                                      reinterpret_cast<sockaddr*>(&storage), &size);
  if (received < 0) return {.error = errno};
  return {.bytes = buffer.first(static_cast<std::size_t>(received)),
          .from = cm::address_in(&storage)};
}

}  // namespace iwarp::link
