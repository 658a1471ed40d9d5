// The floors: plain TCP, with no more system calls than the work needs.
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <span>
#include <stdexcept>

#include "tools/bench/peer/works.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools::bench {
namespace {

constexpr std::size_t kStreamWrite = 1 << 20;
constexpr int kWarmUpWrites = 16;

void switch_on(const Descriptor& socket, int level, int option) {
  const int on = 1;
  checked(setsockopt(socket.get(), level, option, &on, sizeof on), "setsockopt");
}

// The sockets that a listener accepts inherit TCP_NODELAY.
Descriptor undelayed_socket() {
  Descriptor made{checked(socket(AF_INET, SOCK_STREAM, 0), "socket")};
  switch_on(made, IPPROTO_TCP, TCP_NODELAY);
  return made;
}

class Opener {
 public:
  explicit Opener(const Part& part) : address_{part.address} {
    if (!part.is_server) return;
    listener_ = undelayed_socket();
    switch_on(listener_, SOL_SOCKET, SO_REUSEADDR);
    checked(bind(listener_.get(), address(), sizeof address_), "bind");
    checked(listen(listener_.get(), SOMAXCONN), "listen");
  }

  Descriptor open() const {
    if (listener_) return Descriptor{checked(accept(listener_.get(), nullptr, nullptr), "accept")};
    Descriptor made = undelayed_socket();
    checked(connect(made.get(), address(), sizeof address_), "connect");
    return made;
  }

 private:
  const sockaddr* address() const { return reinterpret_cast<const sockaddr*>(&address_); }

  sockaddr_in address_;
  Descriptor listener_;
};

void send_all(const Descriptor& socket, std::span<const char> bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0) throw_error(errno, "send");
    bytes = bytes.subspan(sent);
  }
}

// Spins if `flags` has MSG_DONTWAIT.
void receive_all(const Descriptor& socket, std::span<char> room, int flags = 0) {
  while (!room.empty()) {
    const ssize_t received = recv(socket.get(), room.data(), room.size(), flags);
    if (received > 0) {
      room = room.subspan(received);
    } else if (received == 0) {
      throw std::runtime_error{"the peer closed early"};
    } else if (errno != EAGAIN) {
      throw_error(errno, "recv");
    }
  }
}

void exchange(const Part& part, const Descriptor& socket, int flags = 0) {
  std::array<char, kMessageSize> message{};
  if (part.is_server) receive_all(socket, message, flags);
  send_all(socket, message);
  if (!part.is_server) receive_all(socket, message, flags);
}

void ping_pong(const Part& part, int flags) {
  const Descriptor socket = Opener{part}.open();
  const double latency = median_latency(part.count, [&] { exchange(part, socket, flags); });
  if (part.is_server) return;
  print_reading("median", latency);
  print_reading("round_trip", 2 * latency);
}

}  // namespace

void tcp_polled(const Part& part) { ping_pong(part, MSG_DONTWAIT); }

void tcp_blocking(const Part& part) { ping_pong(part, 0); }

void tcp_stream(const Part& part) {
  const Descriptor socket = Opener{part}.open();
  std::vector<char> buffer(kStreamWrite, 'x');
  const auto transfer = [&](int writes) {
    while (writes-- > 0) part.is_server ? receive_all(socket, buffer) : send_all(socket, buffer);
    exchange(part, socket);  // the clock stops once everything has arrived
  };
  transfer(kWarmUpWrites);
  const double seconds = seconds_taken([&] { transfer(part.count); });
  if (!part.is_server) print_reading("bandwidth", part.count / seconds);
}

void tcp_cycles(const Part& part) {
  const Opener opener{part};
  const double rate = cycles_per_second(part.count, [&] {
    const Descriptor socket = opener.open();
    exchange(part, socket);
    char nothing = 0;
    // As in the RDMA cycle, the client closes first.
    if (part.is_server && recv(socket.get(), &nothing, 1, 0) < 0) throw_error(errno, "recv");
  });
  if (!part.is_server) print_reading("rate", rate);
}

}  // namespace iwarp::tools::bench
