// Listening, connecting, accepting and rejecting. Calls block, each with a time limit.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "iwarp/address.hpp"
#include "iwarp/export.hpp"
#include "iwarp/outcome.hpp"
#include "iwarp/queues.hpp"

namespace iwarp {

namespace api {
class BlockingConnection;
class BlockingListener;
}  // namespace api

/// What one side puts in its MPA frame.
struct ConnectParameters {
  /// At most 508 bytes, or 512 in MPA revision 1.
  std::span<const std::byte> private_data;
  /// How many Reads the peer may have outstanding here. At most 128.
  std::uint16_t ird = 16;
  /// How many Reads this side wants to have outstanding. At most 128.
  std::uint16_t ord = 16;
};

/// A connection could not be made.
class IWARP_API ConnectError : public std::runtime_error {
 public:
  /// The library throws these; programs only catch them.
  ConnectError(const std::string& message, Outcome outcome, std::vector<std::byte> private_data);

  /// How the attempt ended.
  Outcome outcome() const { return outcome_; }
  /// What came with a reject.
  std::span<const std::byte> private_data() const { return private_data_; }

 private:
  Outcome outcome_;
  std::vector<std::byte> private_data_;
};

/// An established connection. Destroying it disconnects.
class Connection : public detail::Handle<api::BlockingConnection> {
 public:
  /// Connects `queue_pair` to a listener. Throws ConnectError.
  IWARP_API static Connection connect(QueuePair& queue_pair, const Address& remote,
                                      const ConnectParameters& parameters = {});

  /// The two ends of the TCP connection.
  IWARP_API Address local() const;
  IWARP_API Address remote() const;
  /// The peer's.
  IWARP_API std::span<const std::byte> private_data() const;

  /// Flushes unfinished requests and starts an orderly close. Harmless if repeated.
  IWARP_API void disconnect();
  /// Waits for the connection to end. Returns Outcome::open if the time runs out.
  IWARP_API Outcome wait_until_ended(std::chrono::milliseconds timeout);

 private:
  friend class ConnectRequest;
  explicit Connection(std::shared_ptr<api::BlockingConnection> impl) : Handle{std::move(impl)} {}
};

/// A peer that waits for an answer. Destroying it unanswered rejects the peer.
class ConnectRequest : public detail::Handle<api::BlockingConnection> {
 public:
  /// Who asks, and what came with the MPA request.
  IWARP_API Address remote() const;
  IWARP_API std::span<const std::byte> private_data() const;

  /// Throws ConnectError if the peer has gone or never becomes ready.
  IWARP_API Connection accept(QueuePair& queue_pair, const ConnectParameters& parameters = {});
  /// Throws std::system_error with EINVAL if the request has been answered.
  IWARP_API void reject(std::span<const std::byte> private_data = {});

 private:
  friend class Listener;
  explicit ConnectRequest(std::shared_ptr<api::BlockingConnection> impl)
      : Handle{std::move(impl)} {}
};

/// A listening TCP port. Destroying it resets the requests that were not taken.
class Listener : public detail::Handle<api::BlockingListener> {
 public:
  /// Port 0 picks a free port. While `backlog` requests wait to be taken, further peers wait in
  /// TCP.
  IWARP_API Listener(const Device& device, const Address& local, std::size_t backlog = 128);

  /// With the port that was picked, if 0 was asked for.
  IWARP_API Address local() const;
  /// Returns nothing if the time runs out.
  IWARP_API std::optional<ConnectRequest> next_request(std::chrono::milliseconds timeout);
};

}  // namespace iwarp
