#include "transport/link/socket.hpp"

#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <limits>
#include <utility>

#include "trace/cm_events.hpp"
#include "transport/link/spent_ports.hpp"

namespace iwarp::link {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

sockaddr* generic(sockaddr_in6& storage) { return reinterpret_cast<sockaddr*>(&storage); }

// A connection on an adapter takes no descriptor, so programs do not expect to need one for each.
// Once half of the usual 1024 are in use, ours move above them, and leave the numbers that select()
// can take to the program. The soft limit is raised for that.
Descriptor out_of_the_way(Descriptor fd) {
  if (fd.get() < FD_SETSIZE / 2) return fd;
  if (rlimit limit{}; ::getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < limit.rlim_max) {
    limit.rlim_cur = limit.rlim_max;
    ::setrlimit(RLIMIT_NOFILE, &limit);
  }
  Descriptor moved{fd.get() < FD_SETSIZE ? ::fcntl(fd.get(), F_DUPFD_CLOEXEC, FD_SETSIZE) : -1};
  return moved ? std::move(moved) : std::move(fd);
}

Descriptor open_socket(const Address& address, int type) {
  return Descriptor{
      checked(::socket(to_sockaddr(address).sin6_family, type | kSocketFlags, 0), "socket")};
}

Address local_address(int fd) {
  sockaddr_in6 storage{};
  socklen_t size = sizeof storage;
  checked(::getsockname(fd, generic(storage), &size), "getsockname");
  return from_sockaddr(storage);
}

tcp_info info_of(int fd) {
  tcp_info info{.tcpi_state = TCP_CLOSE};
  socklen_t size = sizeof info;
  ::getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size);
  return info;
}

// An IPv6 listener sees its IPv4 peers as ::ffff:a.b.c.d.
Address unmapped(const Address& address) {
  constexpr std::array<std::uint8_t, 12> kPrefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  if (address.family != Address::Family::ipv6 ||
      !std::equal(kPrefix.begin(), kPrefix.end(), address.ip.begin())) {
    return address;
  }
  Address ipv4{.family = Address::Family::ipv4, .port = address.port};
  std::copy(address.ip.begin() + kPrefix.size(), address.ip.end(), ipv4.ip.begin());
  return ipv4;
}

}  // namespace

sockaddr_in6 to_sockaddr(const Address& address) {
  sockaddr_in6 storage{};
  if (address.family == Address::Family::ipv4) {
    sockaddr_in ipv4{.sin_family = AF_INET, .sin_port = htons(address.port)};
    std::memcpy(&ipv4.sin_addr, address.ip.data(), sizeof ipv4.sin_addr);
    std::memcpy(&storage, &ipv4, sizeof ipv4);
  } else if (address.family == Address::Family::ipv6) {
    storage = {
        .sin6_family = AF_INET6, .sin6_port = htons(address.port), .sin6_scope_id = address.scope};
    std::memcpy(&storage.sin6_addr, address.ip.data(), sizeof storage.sin6_addr);
  }
  return storage;
}

Address from_sockaddr(const sockaddr_in6& storage) {
  Address address;
  if (storage.sin6_family == AF_INET) {
    sockaddr_in ipv4{};
    std::memcpy(&ipv4, &storage, sizeof ipv4);
    address = {.family = Address::Family::ipv4, .port = ntohs(ipv4.sin_port)};
    std::memcpy(address.ip.data(), &ipv4.sin_addr, sizeof ipv4.sin_addr);
  } else if (storage.sin6_family == AF_INET6) {
    address = {.family = Address::Family::ipv6,
               .port = ntohs(storage.sin6_port),
               .scope = storage.sin6_scope_id};
    std::memcpy(address.ip.data(), &storage.sin6_addr, sizeof storage.sin6_addr);
  }
  return unmapped(address);
}

bool is_wildcard(const Address& address) { return address.ip == decltype(address.ip){}; }

bool is_loopback(const Address& address) {
  return address.family == Address::Family::ipv4 ? address.ip[0] == 127
                                                 : address.ip == loopback_like(address).ip;
}

Address loopback_like(Address address) {
  address.ip = {};
  if (address.family == Address::Family::ipv4) {
    address.ip[0] = 127;
    address.ip[3] = 1;
  } else {
    address.ip.back() = 1;
  }
  return address;
}

Address source_for(const Address& remote) {
  // Asking costs a tenth of a connection, and a program that makes many makes them to one peer.
  constexpr std::chrono::milliseconds kRouteLasts{10};
  static constinit thread_local struct {
    Address remote;
    Address source;
    std::chrono::steady_clock::time_point until;
  } last{};
  const auto now = std::chrono::steady_clock::now();
  if (last.remote == remote && now < last.until) return last.source;

  // Connecting a UDP socket looks up the route and sends nothing.
  const Descriptor probe = open_socket(remote, SOCK_DGRAM);
  sockaddr_in6 storage = to_sockaddr(remote);
  if (::connect(probe.get(), generic(storage), sizeof storage) < 0) {
    throw_error(errno, "no route to " + remote.to_string());
  }
  Address source = local_address(probe.get());
  source.port = 0;
  last = {remote, source, now + kRouteLasts};
  return source;
}

Socket Socket::unbound(const Address& like) {
  Socket socket{out_of_the_way(open_socket(like, SOCK_STREAM))};
  socket.set(IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

Socket Socket::try_binding(const Address& local, const SocketOptions& options, int& error) {
  Socket socket = unbound(local);
  if (options.tos != 0) socket.set_tos(options.tos);
  if (options.ipv6_only && local.family == Address::Family::ipv6) {
    socket.set(IPPROTO_IPV6, IPV6_V6ONLY, *options.ipv6_only ? 1 : 0);
  }
  if (options.shared_port) socket.set(SOL_SOCKET, SO_REUSEADDR, 1);
  sockaddr_in6 storage = to_sockaddr(local);
  const auto try_bind = [&] {
    return ::bind(socket.fd(), generic(storage), sizeof storage) == 0 ? 0 : errno;
  };
  error = try_bind();
  // SO_REUSEADDR gets past old connections in TIME_WAIT, but lets others bind the port too. The
  // kernel remembers it of a port's first owner even when it is turned off, so it is a second try.
  if (error == EADDRINUSE && local.port != 0 && !options.shared_port) {
    socket.set(SOL_SOCKET, SO_REUSEADDR, 1);
    error = try_bind();
    socket.set(SOL_SOCKET, SO_REUSEADDR, 0);
  }
  if (error == 0 && !is_wildcard(local))
    socket.bound_ = local.port != 0 ? unmapped(local) : local_address(socket.fd());
  return socket;
}

Socket Socket::bound_to(const Address& local, const SocketOptions& options) {
  int error = 0;
  Socket socket = try_binding(local, options, error);
  if (error != 0) {
    trace::socket_error({.local = local}, "bind", error);
    throw_error(error, "cannot bind " + local.to_string());
  }
  return socket;
}

Socket Socket::bound_to_any_port(const Address& local, const Address& remote,
                                 const SocketOptions& options) {
  Address spent = local;
  spent.port = take_spent_port(local).value_or(0);
  int error = 0;
  SocketOptions sharing = options;
  sharing.shared_port = true;
  Socket socket = spent.port != 0 ? try_binding(spent, sharing, error) : Socket{};
  // With the peer's own port, TCP would connect the socket to itself.
  while (!socket || std::exchange(error, 0) != 0 || socket.local() == remote)
    socket = bound_to(local, options);
  socket.has_any_port_ = true;
  return socket;
}

Socket Socket::bound_towards(const Address& remote, Address local, const SocketOptions& options) {
  try {
    if (const Address source = source_for(remote); is_wildcard(local)) {
      const std::uint16_t port = local.port;
      local = source;
      local.port = port;
    }
    if (local.family != remote.family)
      throw_error(EAFNOSUPPORT, "the two addresses differ in family");
    Socket socket =
        local.port != 0 ? bound_to(local, options) : bound_to_any_port(local, remote, options);
    trace::addr_resolve({.local = socket.local(), .remote = remote}, 0);
    return socket;
  } catch (const std::system_error& error) {
    trace::addr_resolve({.local = local, .remote = remote}, error.code().value());
    throw;
  }
}

Address Socket::local() const { return bound_ != Address{} ? bound_ : local_address(fd()); }

void Socket::set_tos(std::uint8_t tos) const {
  set(IPPROTO_IP, IP_TOS, tos);
  if (get(SOL_SOCKET, SO_DOMAIN) == AF_INET6) set(IPPROTO_IPV6, IPV6_TCLASS, tos);
  trace::tos({.local = local()}, tos);
}

void Socket::listen() const {
  share_port();
  // The kernel lowers this to its own limit. The application's backlog counts MPA requests.
  if (::listen(fd(), std::numeric_limits<int>::max()) < 0) {
    const int error = errno;
    trace::socket_error({.local = local()}, "listen", error);
    throw_error(error, "cannot listen on " + local().to_string());
  }
}

std::optional<Socket::Accepted> Socket::accept() const {
  for (;;) {
    sockaddr_in6 storage{};
    socklen_t size = sizeof storage;
    Descriptor accepted{::accept4(fd(), generic(storage), &size, kSocketFlags)};
    if (accepted)
      return Accepted{Socket{out_of_the_way(std::move(accepted))}, from_sockaddr(storage)};
    if (errno == EAGAIN) return std::nullopt;
    if (errno != ECONNABORTED) throw_error(errno, "accept");
  }
}

int Socket::connect(const Address& remote) const {
  sockaddr_in6 storage = to_sockaddr(remote);
  if (::connect(fd(), generic(storage), sizeof storage) == 0 || errno == EISCONN) return 0;
  return errno == EALREADY ? EINPROGRESS : errno;
}

int Socket::take_error() const { return get(SOL_SOCKET, SO_ERROR); }

bool Socket::has_hung_up() const {
  pollfd question{.fd = fd(), .events = POLLRDHUP};
  return ::poll(&question, 1, 0) > 0;
}

int Socket::tcp_state() const { return info_of(fd()).tcpi_state; }

std::optional<std::size_t> Socket::held_up_by_peer() const {
  int unsent = 0;
  if (::ioctl(fd(), SIOCOUTQNSD, &unsent) != 0 || unsent == 0 || info_of(fd()).tcpi_unacked != 0)
    return std::nullopt;
  return unsent;
}

std::size_t Socket::segment_size() const { return get(IPPROTO_TCP, TCP_MAXSEG); }

void Socket::offer_port_for_reuse() const {
  if (has_any_port_ && (info_of(fd()).tcpi_options & TCPI_OPT_TIMESTAMPS) != 0)
    add_spent_port(bound_);
}

void Socket::shut_down(int how) const { ::shutdown(fd(), how); }

void Socket::abort() {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(fd(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
  fd_ = Descriptor{};
}

// These options exist on every TCP socket, and none is worth failing a connection for.
void Socket::set(int level, int name, int value) const {
  ::setsockopt(fd(), level, name, &value, sizeof value);
}

int Socket::get(int level, int name) const {
  int value = 0;
  socklen_t size = sizeof value;
  ::getsockopt(fd(), level, name, &value, &size);
  return value;
}

}  // namespace iwarp::link
