#include "transport/rds/readiness.hpp"

#include <sys/socket.h>

#include <array>

namespace iwarp::rds {
namespace {

// A unix socket is writable while less than a quarter of its buffer, here the smallest, is in use.
using Filling = std::array<char, 2048>;

void fill(const Descriptor& end) {
  const Filling filling{};
  ::send(end.get(), filling.data(), filling.size(), MSG_NOSIGNAL);
}

void drain(const Descriptor& end) {
  Filling filling;
  ::recv(end.get(), filling.data(), filling.size(), 0);
}

}  // namespace

Readiness::Readiness() {
  std::array<int, 2> ends{};
  must(::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()),
       "socketpair");
  shown_ = Descriptor{ends[0]};
  hidden_ = Descriptor{ends[1]};
  const int smallest = 0;
  must(::setsockopt(fd(), SOL_SOCKET, SO_SNDBUF, &smallest, sizeof smallest), "setsockopt");
}

void Readiness::set(bool readable, bool writable) {
  if (std::exchange(readable_, readable) != readable) readable ? fill(hidden_) : drain(shown_);
  if (std::exchange(writable_, writable) != writable) writable ? drain(hidden_) : fill(shown_);
}

}  // namespace iwarp::rds
