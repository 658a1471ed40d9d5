// Reliable datagrams (RDS): messages to a port of a node, which arrive once and in order across any
// number of reconnects. See docs/rds.md.
//
// Objects may be used from several threads and destroyed in any order. A node runs until it and all
// its sockets are gone. Destroying the last of them waits, and so does exit(), until the peers have
// acknowledged all that was sent, or have made no progress for `peer_timeout`.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <vector>

#include "iwarp/address.hpp"
#include "iwarp/export.hpp"

namespace iwarp::rds {

/// The TCP port on which Linux's RDS listens.
inline constexpr std::uint16_t kDefaultNodePort = 18634;
/// A node answers a message to this port with an empty one from it.
inline constexpr std::uint16_t kPingPort = 0;
/// In bytes.
inline constexpr std::size_t kMaxMessageSize = std::size_t{1} << 20;

/// How long a call may wait: from not at all to without limit.
using Timeout = std::chrono::nanoseconds;
inline constexpr Timeout kNoWait = Timeout::zero();
inline constexpr Timeout kForever = Timeout::max();

/// Where a message goes or came from.
struct Endpoint {
  Address node{};          ///< The address and TCP port on which the node listens.
  std::uint16_t port = 0;  ///< An RDS port.

  bool operator==(const Endpoint&) const = default;
};

/// The first three are lowered to what the device allows, and the depths of a connection to its
/// share of the memory that the process may lock.
struct NodeOptions {
  std::uint32_t send_depth = 32;      ///< Fragments being sent on a connection; at least 8.
  std::uint32_t receive_depth = 128;  ///< Fragments that a peer may send ahead; at least 8.
  std::uint32_t max_peers = 256;      ///< Beyond it an idle peer is forgotten for a new one.
  /// A connection is made anew if its peer owes an answer and is silent for this long.
  std::chrono::milliseconds peer_timeout{10'000};
  /// How long a call that has to wait polls the device before it sleeps.
  std::chrono::microseconds spin{100};
};

/// In these a message counts as its size rounded up to a power of two, and at least 128 bytes.
struct SocketOptions {
  std::size_t send_buffer = 4 << 20;     ///< Unacknowledged bytes at which sends must wait.
  std::size_t receive_buffer = 4 << 20;  ///< Unread bytes at which the port is congested.
  std::size_t overdraft = 16 << 20;      ///< Further bytes for messages that were under way.
};

/// What Socket::receive() has taken.
struct Received {
  Endpoint from{};
  std::size_t size = 0;  ///< Of the whole message. What did not fit the buffer is lost.
};

/// A message that was sent to a node which has restarted since. It may or may not have arrived, and
/// is not sent again.
struct InDoubt {
  Endpoint to{};
  std::vector<std::byte> message{};
};

/// What a node is doing, as in the tables of rds-info.
struct Snapshot {
  enum class State : std::uint8_t { down, connecting, up };

  struct Counter {
    std::string name{};
    std::uint64_t value = 0;
  };
  struct Port {
    std::uint16_t port = 0;
    std::uint64_t send_buffer = 0;
    std::uint64_t receive_buffer = 0;
    std::uint64_t send_queued = 0;  ///< Bytes that count against each buffer.
    std::uint64_t receive_queued = 0;
    bool congested = false;
  };
  struct Connection {
    Address peer{};
    State state = State::down;
    bool initiator = false;  ///< Whether this node opened the current RDMA connection.
    bool sending = false;    ///< Whether messages wait to be sent.
    std::uint64_t next_tx = 0;
    std::uint64_t next_rx = 0;
    std::uint64_t reconnects = 0;  ///< How often it has come up after the first time.
  };
  struct Message {
    Address peer{};
    std::uint16_t local_port = 0;
    std::uint16_t remote_port = 0;
    std::uint64_t sequence = 0;  ///< 0 in the send queue: it is numbered when it leaves.
    std::uint64_t size = 0;
  };

  Address node{};
  std::string device{};  ///< Empty while none is open.
  std::vector<Counter> counters{};
  std::vector<Port> ports{};
  std::vector<Connection> connections{};
  std::vector<Message> send_queue{};        ///< Not yet sent.
  std::vector<Message> retransmit_queue{};  ///< Sent, and not yet acknowledged.
  std::vector<Message> receive_queue{};     ///< Not yet read.
};

namespace detail {
class NodeState;
class SocketState;
}  // namespace detail

/// A bound port. Destroying it frees the port, and the node goes on sending its messages.
class Socket {
 public:
  IWARP_API Socket(Socket&& other) noexcept;
  IWARP_API Socket& operator=(Socket&& other) noexcept;
  IWARP_API ~Socket();

  /// Where others send to reach this socket.
  IWARP_API Endpoint endpoint() const;

  /// Copies and queues a message. Fails, once the timeout has passed, with EAGAIN if the send
  /// buffer is full and with ENOBUFS if the destination port is congested. Fails at once with
  ///   EMSGSIZE      if it is larger than kMaxMessageSize or the send buffer,
  ///   EINVAL        if the node's address is a wildcard or has no TCP port,
  ///   EAFNOSUPPORT  if that address is not of this node's family,
  ///   ENOSPC        if the node is new, and max_peers others are in use,
  ///   ECONNRESET    if the send buffer is full and take_in_doubt() would make room,
  ///   EBADF         if the socket is closed.
  [[nodiscard]] IWARP_API std::error_code send(const Endpoint& to,
                                               std::span<const std::byte> message,
                                               Timeout timeout = kForever);

  /// Takes the next message. Returns nothing if the time runs out or the socket is closed.
  IWARP_API std::optional<Received> receive(std::span<std::byte> buffer,
                                            Timeout timeout = kForever);

  /// Waits until no message of this socket is unacknowledged. Fails with ETIMEDOUT, with EBADF, or
  /// with ECONNRESET if take_in_doubt() has something to report.
  [[nodiscard]] IWARP_API std::error_code flush(Timeout timeout = kForever);

  /// Gives up this socket's unacknowledged messages to `to`, and returns their number. Some may
  /// have arrived, or still arrive.
  IWARP_API std::size_t cancel(const Endpoint& to);

  /// The messages in doubt, oldest first. They count against the send buffer until they are taken.
  IWARP_API std::vector<InDoubt> take_in_doubt();

  /// Flushes for up to `linger` and returns that result, cancels what is left, and frees the port.
  /// Calls that wait in other threads return. To cancel nothing, destroy the socket instead.
  IWARP_API std::error_code close(Timeout linger = kNoWait);

  /// For poll() and its kin alone; valid until the socket is destroyed. It is readable while
  /// receive() or take_in_doubt() has something. It is writable except from a send that failed with
  /// EAGAIN or ENOBUFS until that send could succeed. Throws std::system_error.
  IWARP_API int descriptor();

 private:
  friend class Node;
  explicit Socket(std::unique_ptr<detail::SocketState> state);

  std::unique_ptr<detail::SocketState> state_;
};

/// The stand-in for a host: one listening address, a thread, and a connection for each peer.
class Node {
 public:
  /// Listens on `address`, which must be a single one that an RDMA device serves. TCP port 0 picks
  /// a free one. Throws std::system_error.
  IWARP_API explicit Node(const Address& address, const NodeOptions& options = {});
  Node(Node&&) noexcept = default;
  Node& operator=(Node&&) noexcept = default;

  /// With the TCP port that was picked, if 0 was asked for.
  IWARP_API Address address() const;

  /// Port 0 picks a free one, and port 1 is reserved. Throws std::system_error: EADDRINUSE, EINVAL.
  IWARP_API Socket bind(std::uint16_t port = 0, const SocketOptions& options = {});

  /// Its counters, ports, connections and queues at one instant.
  IWARP_API Snapshot snapshot() const;

 private:
  std::shared_ptr<detail::NodeState> state_;
};

/// The nodes that this user runs in this network namespace. Needs no RDMA device.
IWARP_API std::vector<Address> running_nodes();

/// Asks one of them. Throws std::system_error: ECONNREFUSED if it does not run, EACCES if another
/// user answers, ETIMEDOUT or EPROTO.
IWARP_API Snapshot fetch_snapshot(const Address& node, Timeout timeout = std::chrono::seconds{5});

}  // namespace iwarp::rds
