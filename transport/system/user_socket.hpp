// A socket on which a process answers the commands of its own user: one question and one answer for
// each connection. Anyone can bind or call an abstract name, so each side checks who the other is.
#pragma once

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "transport/system/abstract_socket_name.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::user_socket {

// How the names of this user's sockets for that service begin.
inline std::string prefix_for(const std::string& service) {
  return service + '/' + std::to_string(::geteuid()) + '/';
}

// The process at the other end, as this one numbers it. Empty unless it is this user's.
inline std::optional<pid_t> own_users_peer(const Descriptor& connection) {
  ucred other{};
  socklen_t size = sizeof other;
  const bool is_known = ::getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &other, &size) == 0;
  return is_known && other.uid == ::geteuid() ? std::optional{other.pid} : std::nullopt;
}

inline int open_socket() {
  return ::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

// For the process that answers. Nothing here blocks.

inline bool listen(const Descriptor& socket, const std::string& name, int backlog) {
  const AbstractSocketName address{name};
  return ::bind(socket.get(), address.get(), address.size()) == 0 &&
         ::listen(socket.get(), backlog) == 0;
}

// Nothing if nobody is waiting. The descriptor is empty for another user, who is cut off.
inline std::optional<Descriptor> accept(const Descriptor& listener) {
  Descriptor connection{::accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
  if (!connection) return std::nullopt;
  return own_users_peer(connection) ? std::move(connection) : Descriptor{};
}

// Appends one piece. Returns its size, 0 at the end, or -1 with errno set.
inline ssize_t read_some(const Descriptor& connection, std::vector<std::byte>& bytes) {
  std::array<std::byte, 16384> piece;
  const ssize_t size = ::recv(connection.get(), piece.data(), piece.size(), 0);
  if (size > 0) bytes.insert(bytes.end(), piece.begin(), piece.begin() + size);
  return size;
}

struct Answer {
  std::vector<std::byte> bytes;
  std::size_t sent = 0;

  // Writes what there is room for. False once there is no more to do.
  bool write_some(const Descriptor& connection) {
    while (sent < bytes.size()) {
      const ssize_t size =
          ::send(connection.get(), &bytes[sent], bytes.size() - sent, MSG_NOSIGNAL);
      if (size < 0) return errno == EAGAIN;
      sent += size;
    }
    return false;
  }
};

// For the process that asks.

// What follows the prefix in each name of this network namespace that has it.
inline std::set<std::string> names_after(const std::string& prefix) {
  const std::string marker = " @" + prefix;
  std::set<std::string> names;  // a connection that is being served has its listener's name
  std::ifstream sockets{"/proc/thread-self/net/unix"};
  for (std::string line; std::getline(sockets, line);) {
    const std::size_t found = line.find(marker);
    if (found != std::string::npos) names.insert(line.substr(found + marker.size()));
  }
  return names;
}

// These throw std::system_error with `failure` as its text: ETIMEDOUT if the process does not
// answer, and EACCES if it is another user's.
class Call {
 public:
  using Clock = std::chrono::steady_clock;

  Call(const std::string& name, std::string failure)
      : failure_{std::move(failure)}, socket_{checked(open_socket(), "socket")} {
    const AbstractSocketName address{name};
    // EAGAIN is a full backlog, which a process that is stopped has sooner or later.
    if (::connect(socket_.get(), address.get(), address.size()) != 0)
      throw_error(errno == EAGAIN ? ETIMEDOUT : errno, failure_);
    const std::optional<pid_t> peer = own_users_peer(socket_);
    if (!peer) throw_error(EACCES, failure_);
    process_ = *peer;
  }

  pid_t process() const { return process_; }

  // The question must fit the socket's buffer.
  void ask(std::span<const std::byte> question) const {
    const ssize_t sent = ::send(socket_.get(), question.data(), question.size(), MSG_NOSIGNAL);
    if (sent != std::ssize(question)) throw_error(sent < 0 ? errno : EMSGSIZE, failure_);
    ::shutdown(socket_.get(), SHUT_WR);
  }

  std::vector<std::byte> answer(Clock::time_point deadline) const {
    using std::chrono::milliseconds;
    std::vector<std::byte> bytes;
    while (const ssize_t size = read_some(socket_, bytes)) {
      if (size > 0) continue;
      if (errno != EAGAIN) throw_error(errno, failure_);
      const Clock::time_point now = Clock::now();
      if (now >= deadline) throw_error(ETIMEDOUT, failure_);
      const auto left = std::min<Clock::duration>(deadline - now, std::chrono::hours{1});
      pollfd readable{socket_.get(), POLLIN};
      ::poll(&readable, 1, static_cast<int>(std::chrono::ceil<milliseconds>(left).count()));
    }
    return bytes;
  }

 private:
  std::string failure_;
  Descriptor socket_;
  pid_t process_ = 0;
};

}  // namespace iwarp::user_socket
