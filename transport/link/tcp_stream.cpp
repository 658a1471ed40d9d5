#include "transport/link/tcp_stream.hpp"

#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>

namespace iwarp::link {
namespace {

// Here and in receive(), the C library's wrappers would add the cost of being cancellation points.
// A gather list costs the kernel two more copies from our memory.
ssize_t send_pieces(int fd, std::span<const iovec> pieces) {
  if (pieces.size() == 1) {
    return ::syscall(SYS_sendto, fd, pieces[0].iov_base, pieces[0].iov_len, MSG_NOSIGNAL, nullptr,
                     0);
  }
  const msghdr message{.msg_iov = const_cast<iovec*>(pieces.data()), .msg_iovlen = pieces.size()};
  return ::syscall(SYS_sendmsg, fd, &message, MSG_NOSIGNAL);
}

}  // namespace

ByteStream::Received TcpStream::read(MutableBytes buffer) {
  if (injected_faults.mutes()) return {};
  const std::size_t early = std::min(buffer.size(), unread_.size());
  if (early != 0) {
    std::copy_n(unread_.begin(), early, buffer.begin());
    unread_.erase(unread_.begin(), unread_.begin() + static_cast<std::ptrdiff_t>(early));
  }
  const MutableBytes room = buffer.subspan(early);
  const std::size_t size = early + (room.empty() ? 0 : receive(room.data(), room.size(), 0));
  return {.size = size, .ended = end().has_value() && unread_.empty()};
}

std::size_t TcpStream::write(std::span<const iovec> pieces) {
  return injected_faults.pass(pieces,
                              [this](std::span<const iovec> passed) { return send(passed); });
}

std::size_t TcpStream::send(std::span<const iovec> pieces) {
  if (write_error_ != 0) return 0;
  const ssize_t sent = send_pieces(socket_.fd(), pieces);
  if (sent >= 0) return static_cast<std::size_t>(sent);
  if (errno != EAGAIN) {
    write_error_ = errno;
    // A local failure, such as memory that was unmapped, must wake the reader too.
    socket_.shut_down(SHUT_RD);
  }
  return 0;
}

void TcpStream::discard_input() {
  unread_.clear();
  // The kernel never touches it, but valgrind wants it to be there.
  static std::array<std::byte, std::size_t{1} << 20> nowhere;
  const auto drop = [this] { return receive(nowhere.data(), nowhere.size(), MSG_TRUNC); };
  // A short count means that the queue is empty, and the next call finds the end. More data brings
  // another event.
  std::size_t dropped = drop();
  while (dropped == nowhere.size()) dropped = drop();
  if (dropped != 0) drop();
}

std::size_t TcpStream::receive(void* buffer, std::size_t size, int flags) {
  if (end()) return 0;
  const ssize_t received =
      ::syscall(SYS_recvfrom, socket_.fd(), buffer, size, flags, nullptr, nullptr);
  if (received > 0) return static_cast<std::size_t>(received);
  // The kernel reports an error once, so a write may have taken it. EPIPE is a reset that came
  // after the peer's FIN.
  const int error = received == 0 ? write_error_ : errno;
  if (error != EAGAIN) end_ = error == EPIPE ? 0 : error;
  return 0;
}

}  // namespace iwarp::link
