#include "transport/link/socket.hpp"

#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "trace/cm_events.hpp"
#include "transport/link/descriptor_room.hpp"
#include "transport/link/spent_ports.hpp"
#include "transport/progress/clock.hpp"
#include "transport/system/local_address.hpp"

namespace iwarp::link {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
constexpr int kTcpRtoMaxMs = 44;  // TCP_RTO_MAX_MS, since Linux 6.15
constexpr int kMostKeepaliveProbes = 127;

sockaddr* generic(sockaddr_in6& storage) { return reinterpret_cast<sockaddr*>(&storage); }

tcp_info info_of(int fd) {
  tcp_info info{.tcpi_state = TCP_CLOSE};
  socklen_t size = sizeof info;
  ::getsockopt(fd, IPPROTO_TCP, TCP_INFO, &info, &size);
  return info;
}

std::size_t queued(int fd, unsigned long request) {
  int size = 0;
  ::ioctl(fd, request, &size);
  return size;
}

bool is_ready(int fd, short events) {
  pollfd question{.fd = fd, .events = events};
  return ::poll(&question, 1, 0) > 0;
}

Address local_address(int fd) { return unmapped(name_of_socket(fd)); }

Address recent_source_for(const Address& remote) {
  // Asking costs a tenth of a connection, and a program that makes many makes them to one peer.
  constexpr std::chrono::milliseconds kRouteLasts{10};
  static constinit thread_local struct {
    Address remote;
    Address source;
    progress::Time until;
  } last{};
  const auto now = progress::now();
  if (last.remote == remote && now < last.until) return last.source;

  const Address source = unmapped(source_for(remote));
  last = {remote, source, now + kRouteLasts};
  return source;
}

}  // namespace

Address from_sockaddr(const sockaddr_in6& storage) { return unmapped(cm::address_in(&storage)); }

Socket Socket::unbound(const Address& like) {
  const int fd = ::socket(to_sockaddr(like).sin6_family, SOCK_STREAM | kSocketFlags, 0);
  Socket socket{lasting_descriptor(fd, "socket")};
  socket.set(IPPROTO_TCP, TCP_NODELAY, 1);
  return socket;
}

Socket Socket::try_binding(const Address& local, const SocketOptions& options, int& error) {
  Socket socket = unbound(local);
  if (options.tos != 0) socket.set_tos(options.tos);
  if (options.ipv6_only && local.family == Address::Family::ipv6) {
    socket.set(IPPROTO_IPV6, IPV6_V6ONLY, *options.ipv6_only ? 1 : 0);
  }
  if (options.shared_port) socket.share_port();
  if (options.reserved_port) socket.set(SOL_SOCKET, SO_REUSEPORT, 1);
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

Socket Socket::reserve_port(Address::Family family) {
  Socket socket = bound_to({.family = family}, {.ipv6_only = false});
  socket.set(SOL_SOCKET, SO_REUSEPORT, 1);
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
    if (const Address source = recent_source_for(remote); is_wildcard(local)) {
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

void Socket::share_port() {
  if (!std::exchange(shares_port_, true)) set(SOL_SOCKET, SO_REUSEADDR, 1);
}

void Socket::listen() {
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
    if (accepted) {
      Socket socket{at_high_number(std::move(accepted))};
      socket.bound_ = bound_;
      return Accepted{std::move(socket), from_sockaddr(storage)};
    }
    if (errno == EAGAIN) return std::nullopt;
    if (errno != ECONNABORTED) throw_error(errno, "accept");
  }
}

bool Socket::has_someone_waiting() const { return is_ready(fd(), POLLIN); }

int Socket::connect(const Address& remote) const {
  sockaddr_in6 storage = to_sockaddr(remote);
  if (::connect(fd(), generic(storage), sizeof storage) == 0 || errno == EISCONN) return 0;
  return errno == EALREADY ? EINPROGRESS : errno;
}

int Socket::take_error() const { return get(SOL_SOCKET, SO_ERROR); }

bool Socket::has_hung_up() const { return is_ready(fd(), POLLRDHUP); }

int Socket::tcp_state() const { return info_of(fd()).tcpi_state; }

std::size_t Socket::unsent() const { return queued(fd(), SIOCOUTQNSD); }

std::size_t Socket::unacknowledged() const { return queued(fd(), SIOCOUTQ); }

std::optional<std::size_t> Socket::held_up_by_peer() const {
  const std::size_t size = unsent();
  if (size == 0 || info_of(fd()).tcpi_unacked != 0) return std::nullopt;
  return size;
}

std::size_t Socket::segment_size() const { return get(IPPROTO_TCP, TCP_MAXSEG); }

void Socket::probe_every(std::chrono::seconds interval) const {
  const auto seconds = static_cast<int>(interval.count());
  set(IPPROTO_TCP, TCP_KEEPINTVL, seconds);
  set(IPPROTO_TCP, TCP_KEEPCNT, kMostKeepaliveProbes);  // giving up is the caller's decision
  set(SOL_SOCKET, SO_KEEPALIVE, 1);
  // In this order, the silence so far counts.
  set(IPPROTO_TCP, TCP_KEEPIDLE, seconds);
  // Without this, probes of a closed window back off to two minutes, which is also its maximum.
  set(IPPROTO_TCP, kTcpRtoMaxMs, seconds * 1000);
}

Socket::Silence Socket::silence() const {
  const tcp_info info = info_of(fd());
  return {std::chrono::milliseconds{std::min(info.tcpi_last_ack_recv, info.tcpi_last_data_recv)},
          std::max(info.tcpi_probes, info.tcpi_retransmits), info.tcpi_sacked};
}

void Socket::offer_port_for_reuse() const {
  if (has_any_port_ && (info_of(fd()).tcpi_options & TCPI_OPT_TIMESTAMPS) != 0)
    add_spent_port(bound_);
}

void Socket::shut_down(int how) const { ::shutdown(fd(), how); }

void Socket::reset_when_closed() const {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(fd(), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

void Socket::abort() {
  reset_when_closed();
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
