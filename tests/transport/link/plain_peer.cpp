#include "tests/transport/link/plain_peer.hpp"

#include <linux/filter.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>

#include "tests/support/wait.hpp"

namespace iwarp::test {
namespace {

template <typename Value>
void set_option(int fd, int level, int name, const Value& value) {
  checked(::setsockopt(fd, level, name, &value, sizeof value), "setsockopt");
}

void call_with_port(decltype(::connect) call, int fd, std::uint16_t port) {
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
  checked(call(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind or connect");
}

}  // namespace

Buffer plain_request() { return join(ascii("MPA ID Req Frame"), hex("40 01 0000")); }
Buffer plain_reply() { return join(ascii("MPA ID Rep Frame"), hex("40 01 0000")); }

PlainPeer::PlainPeer(Descriptor fd) : fd_{std::move(fd)} {
  const timeval patience{.tv_sec = kPatience / std::chrono::seconds{1}};
  set_option(fd_.get(), SOL_SOCKET, SO_RCVTIMEO, patience);
  set_option(fd_.get(), SOL_SOCKET, SO_SNDTIMEO, patience);
  set_option(fd_.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  set_option(fd_.get(), IPPROTO_TCP, TCP_NODELAY, 1);
}

PlainPeer::PlainPeer(std::uint16_t port)
    : PlainPeer{Descriptor{checked(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")}} {
  call_with_port(::bind, fd(), port);
}

std::uint16_t PlainPeer::port() const {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  checked(::getsockname(fd(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  return ntohs(address.sin_port);
}

void PlainPeer::connect(std::uint16_t port) const { call_with_port(::connect, fd(), port); }

void PlainPeer::listen() const { checked(::listen(fd(), 1), "listen"); }

PlainPeer PlainPeer::accept() const {
  return PlainPeer{Descriptor{checked(::accept4(fd(), nullptr, nullptr, SOCK_CLOEXEC), "accept")}};
}

void PlainPeer::send(Bytes bytes) const {
  if (::send(fd(), bytes.data(), bytes.size(), MSG_NOSIGNAL) != std::ssize(bytes)) {
    throw_error(errno, "send");
  }
}

Buffer PlainPeer::receive(std::size_t size) const {
  Buffer bytes(size);
  bytes.resize(checked(static_cast<int>(::recv(fd(), bytes.data(), size, MSG_WAITALL)), "recv"));
  return bytes;
}

int PlainPeer::end() const {
  std::array<std::byte, 1024> unwanted{};
  ssize_t size = 1;
  while (size > 0) size = ::recv(fd(), unwanted.data(), unwanted.size(), 0);
  return size == 0 ? 0 : errno;
}

void PlainPeer::send_fin() const { checked(::shutdown(fd(), SHUT_WR), "shutdown"); }

void PlainPeer::reset() {
  set_option(fd(), SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
  fd_ = Descriptor{};
}

void PlainPeer::ignore(std::uint8_t flags) const {
  std::array program{sock_filter{BPF_LD | BPF_B | BPF_ABS, 0, 0, offsetof(tcphdr, th_flags)},
                     sock_filter{BPF_JMP | BPF_JSET, 0, 1, flags}, sock_filter{BPF_RET, 0, 0, 0},
                     sock_filter{BPF_RET, 0, 0, ~0U}};
  set_option(fd(), SOL_SOCKET, SO_ATTACH_FILTER, sock_fprog{program.size(), program.data()});
}

bool PlainPeer::is_closed() const {
  tcp_info info{};
  socklen_t size = sizeof info;
  checked(::getsockopt(fd(), IPPROTO_TCP, TCP_INFO, &info, &size), "getsockopt");
  return info.tcpi_state == TCP_CLOSE;
}

}  // namespace iwarp::test
