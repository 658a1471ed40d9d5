#include "tools/probe/channel.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <array>

namespace iwarp::tools::probe {

Channel::Channel(const Target& target, std::chrono::milliseconds timeout)
    : socket_{
          checked(::socket(target.address.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
                  "socket")} {
  const int on = 1;
  checked(::setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "setsockopt");
  const auto* address = reinterpret_cast<const sockaddr*>(&target.address);
  int error = ::connect(socket_.get(), address, target.size) == 0 ? 0 : errno;
  if (error == EINPROGRESS) {
    error = ETIMEDOUT;
    if (socklen_t size = sizeof error; wait_for(POLLOUT, Clock::now() + timeout)) {
      checked(::getsockopt(socket_.get(), SOL_SOCKET, SO_ERROR, &error, &size), "getsockopt");
    }
  }
  // A reset means that the connection was made, and ended before we looked.
  if (error != 0 && error != ECONNRESET && error != EPIPE) {
    throw_error(error, "cannot connect to " + target.text);
  }
}

void Channel::send(Bytes bytes) const {
  ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

void Channel::send_fin() const { ::shutdown(socket_.get(), SHUT_WR); }

Channel::Arrival Channel::receive(Clock::time_point deadline) {
  std::array<std::byte, 4096> piece;
  while (wait_for(POLLIN, deadline)) {
    const ssize_t size = ::recv(socket_.get(), piece.data(), piece.size(), 0);
    if (size < 0 && errno == EAGAIN) continue;
    if (size <= 0) return Arrival::end;
    unread_.insert(unread_.end(), piece.begin(), piece.begin() + size);
    return Arrival::bytes;
  }
  return Arrival::nothing;
}

void Channel::consume(std::size_t size) {
  unread_.erase(unread_.begin(), unread_.begin() + static_cast<std::ptrdiff_t>(size));
}

void Channel::discard_until_end(Clock::time_point deadline) {
  while (receive(deadline) == Arrival::bytes) unread_.clear();
}

// False once the deadline has passed, even if the socket is ready: a flood must not prolong a wait.
bool Channel::wait_for(short events, Clock::time_point deadline) const {
  for (;;) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    if (left.count() <= 0) return false;
    pollfd question{.fd = socket_.get(), .events = events};
    const int ready = ::poll(&question, 1, static_cast<int>(left.count()));
    if (ready > 0) return true;
    if (ready < 0 && errno != EINTR) throw_error(errno, "poll");
  }
}

}  // namespace iwarp::tools::probe
