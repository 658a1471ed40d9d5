// A non-blocking kernel TCP socket. Set-up throws std::system_error; what a peer can cause is
// returned.
#pragma once

#include <netinet/in.h>

#include <chrono>
#include <cstdint>
#include <optional>

#include "cm/segment.hpp"
#include "cm/socket_address.hpp"
#include "cm/special_addresses.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::link {

using cm::to_sockaddr;
// Any other family gives an unspecified address.
Address from_sockaddr(const sockaddr_in6& storage);

inline bool means_no_route(int error) { return error == ENETUNREACH || error == EHOSTUNREACH; }

struct SocketOptions {
  std::uint8_t tos = 0;
  std::optional<bool> ipv6_only;  // the system's default if empty
  bool shared_port = false;       // others may bind the port too, until one of them listens
  bool reserved_port = false;     // by reserve_port()
};

class Socket {
 public:
  Socket() = default;
  static Socket unbound(const Address& like);
  // Port 0 picks a free one.
  static Socket bound_to(const Address& local, const SocketOptions& options = {});
  // Bound so that it can reach `remote`. `local` may be unspecified, a wildcard or without a port.
  static Socket bound_towards(const Address& remote, Address local = {},
                              const SocketOptions& options = {});

  // Holds a free port on every address of that family, or of both. Only this user's sockets can
  // bind it, and only with `reserved_port`.
  static Socket reserve_port(Address::Family family);

  int fd() const { return fd_.get(); }
  explicit operator bool() const { return static_cast<bool>(fd_); }
  Address local() const;
  void set_tos(std::uint8_t tos) const;
  std::uint8_t tos() const { return static_cast<std::uint8_t>(get(IPPROTO_IP, IP_TOS)); }
  // Socket options. Failures are ignored.
  void set(int level, int name, int value) const;
  int get(int level, int name) const;

  void listen();
  struct Accepted;
  // Empty if nobody is waiting.
  std::optional<Accepted> accept() const;
  bool has_someone_waiting() const;

  // Starts connecting, or asks how that went: 0, EINPROGRESS or the error.
  int connect(const Address& remote) const;
  // Lets later sockets bind the port, once this one no longer needs to keep them off it.
  void share_port();
  // Of the bytes that were written: those that TCP has not sent, and has not had acknowledged.
  std::size_t unsent() const;
  std::size_t unacknowledged() const;
  // Whether all that is unsent waits for a peer that does not read, and how much that is.
  std::optional<std::size_t> held_up_by_peer() const;
  // The pending error, which this clears.
  int take_error() const;
  bool has_hung_up() const;
  // One of the kernel's TCP_* states.
  int tcp_state() const;
  std::size_t segment_size() const;

  // Has TCP ask a silent peer for an answer at least this often, whether or not data waits.
  void probe_every(std::chrono::seconds interval) const;
  struct Silence {
    std::chrono::milliseconds length;
    unsigned tries;   // probes or retransmissions that have had no answer
    unsigned sacked;  // later segments that have arrived meanwhile
  };
  Silence silence() const;

  // For a connection that has just entered TIME_WAIT.
  void offer_port_for_reuse() const;

  // Unlike closing, this takes effect even if a child process holds the descriptor too.
  void shut_down(int how) const;
  void reset_when_closed() const;
  // Closes with a reset.
  void abort();

 private:
  // `error` is set if it cannot be bound.
  static Socket try_binding(const Address& local, const SocketOptions& options, int& error);
  static Socket bound_to_any_port(const Address& local, const Address& remote,
                                  const SocketOptions& options);

  explicit Socket(Descriptor fd) : fd_{std::move(fd)} {}

  Descriptor fd_;
  bool has_any_port_ = false;  // the program did not ask for this one
  bool shares_port_ = false;
  Address bound_;  // saves asking the kernel, if it has an address that cannot change
};

struct Socket::Accepted {
  Socket socket;
  Address remote;
  std::optional<cm::TcpSegment> syn;  // unless the kernel has answered it
};

}  // namespace iwarp::link
