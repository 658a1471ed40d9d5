#include "transport/link/segment/repair.hpp"

#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "transport/link/segment/filters.hpp"

namespace iwarp::link {
namespace {

constexpr int kLargestUserMss = 32767;  // that TCP_MAXSEG takes
constexpr int kIpv4AndTcpHeaders = 40;
constexpr int kIpv6AndTcpHeaders = 60;

template <typename Value>
void set_tcp(const Socket& socket, int name, const Value& value) {
  checked(::setsockopt(socket.fd(), IPPROTO_TCP, name, &value, sizeof value), "TCP_REPAIR");
}

void set_sequence(const Socket& socket, int queue, cm::SequenceNumber sequence) {
  set_tcp(socket, TCP_REPAIR_QUEUE, queue);
  set_tcp(socket, TCP_QUEUE_SEQ, sequence.value);
}

cm::SequenceNumber sequence_of(const Socket& socket, int queue) {
  set_tcp(socket, TCP_REPAIR_QUEUE, queue);
  return {static_cast<std::uint32_t>(socket.get(IPPROTO_TCP, TCP_QUEUE_SEQ))};
}

// As if the bytes had been sent, or received.
void fill_queue(const Socket& socket, int queue, Bytes bytes) {
  set_tcp(socket, TCP_REPAIR_QUEUE, queue);
  while (!bytes.empty()) {
    const auto taken = ::send(socket.fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    bytes = bytes.subspan(checked(static_cast<int>(taken), "TCP_REPAIR"));
  }
}

void restore_options(const Socket& socket, const cm::TcpSegment& syn, cm::Time now) {
  const auto set = [&](std::uint32_t code, std::uint32_t value) {
    set_tcp(socket, TCP_REPAIR_OPTIONS, tcp_repair_opt{code, value});
  };
  set(TCPOPT_MAXSEG, syn.usable_mss());
  set(TCPOPT_WINDOW,
      syn.window_scale ? *syn.window_scale | cm::TcpEndpoint::kWindowScale << 16 : 0);
  if (syn.sack_permitted) set(TCPOPT_SACK_PERMITTED, 0);
  if (!syn.timestamps) return;
  set(TCPOPT_TIMESTAMP, 0);
  // Never backwards, and even: since Linux 6.7 the lowest bit asks for microseconds.
  set_tcp(socket, TCP_TIMESTAMP, (cm::timestamp_at(now) + 1) & ~1U);
}

}  // namespace

Socket hold_connection(const Address& local, const Address& remote, const Position& position,
                       std::uint16_t peer_mss, std::uint8_t tos) {
  Socket socket = Socket::unbound(local);
  if (const int error = attach_filter(socket.fd(), drop_everything())) {
    throw_error(error, "cannot filter a socket");
  }
  socket.set(IPPROTO_IP, IP_TOS, tos);
  if (local.family == Address::Family::ipv6) socket.set(IPPROTO_IPV6, IPV6_TCLASS, tos);
  // The kernel works out its segment size when it connects, and not when options are restored.
  socket.set(IPPROTO_TCP, TCP_MAXSEG, std::min<int>(peer_mss, kLargestUserMss));
  set_tcp(socket, TCP_REPAIR, int{TCP_REPAIR_ON});
  set_sequence(socket, TCP_SEND_QUEUE, position.sending);
  set_sequence(socket, TCP_RECV_QUEUE, position.receiving);
  const sockaddr_in6 here = to_sockaddr(local);
  const sockaddr_in6 there = to_sockaddr(remote);
  checked(::bind(socket.fd(), reinterpret_cast<const sockaddr*>(&here), sizeof here), "bind");
  checked(::connect(socket.fd(), reinterpret_cast<const sockaddr*>(&there), sizeof there),
          "connect");
  return socket;
}

Position position_of(const Socket& held) {
  return {sequence_of(held, TCP_SEND_QUEUE), sequence_of(held, TCP_RECV_QUEUE)};
}

std::uint16_t route_mss(const Socket& held) {
  const bool is_ipv4 = held.get(SOL_SOCKET, SO_DOMAIN) == AF_INET;
  const int mtu = is_ipv4 ? held.get(IPPROTO_IP, IP_MTU) : held.get(IPPROTO_IPV6, IPV6_MTU);
  const int mss = std::min(mtu, 65535) - (is_ipv4 ? kIpv4AndTcpHeaders : kIpv6AndTcpHeaders);
  return static_cast<std::uint16_t>(std::max<int>(mss, cm::TcpSegment::kSmallestMss));
}

Restoration::Restoration(const Socket& held, const cm::TcpEndpoint& endpoint, cm::Time now)
    : socket_{held},
      read_already_{endpoint.received().done},
      missed_an_ack_{endpoint.sent().done != 0} {
  // Sequence numbers cannot be set once connected, so the socket catches up byte by byte.
  const cm::TcpEndpoint::History sent = endpoint.sent();
  const cm::TcpEndpoint::History received = endpoint.received();
  restore_options(held, endpoint.peer_syn(), now);
  fill_queue(held, TCP_RECV_QUEUE, received.bytes);
  set_tcp(held, TCP_REPAIR_WINDOW,
          tcp_repair_window{.snd_wl1 = received.first.value,
                            .snd_wnd = sent.window,
                            .max_window = sent.window,
                            .rcv_wnd = received.window,
                            .rcv_wup = received.end().value});
  fill_queue(held, TCP_SEND_QUEUE, sent.bytes);
  detach_filter(held.fd());
}

void Restoration::finish() const {
  set_tcp(socket_, TCP_REPAIR_QUEUE, int{TCP_NO_QUEUE});
  // A window probe makes the peer repeat its acknowledgement.
  set_tcp(socket_, TCP_REPAIR, int{missed_an_ack_ ? TCP_REPAIR_OFF : TCP_REPAIR_OFF_NO_WP});
  socket_.set(SOL_SOCKET, SO_REUSEADDR, 1);  // as Socket::connect() and accept() leave it
  if (read_already_ != 0) {
    // A sanitizer's recv would take the dropped bytes for a write to address 0.
    const long dropped =
        ::syscall(SYS_recvfrom, socket_.fd(), nullptr, read_already_, MSG_TRUNC, nullptr, nullptr);
    checked(static_cast<int>(dropped), "recv");
  }
}

}  // namespace iwarp::link
