// Listening, connecting, accepting and rejecting.
//
// Each call that waits has a time limit, and a form that does not wait. A descriptor() is opened by
// the first call and closed with its object: only wait for it, with epoll or its kin.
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
class ConnectionImpl;
class ListenerImpl;
}  // namespace api

/// What one side brings to a connection.
struct ConnectParameters {
  /// At most 508 bytes, or 512 in MPA revision 1.
  std::span<const std::byte> private_data{};
  /// How many Reads the peer may have outstanding here. At most 128.
  std::uint16_t ird = 16;
  /// How many Reads this side wants to have outstanding. At most 128.
  std::uint16_t ord = 16;
  /// The program's own. Connection::context() and each of the queue pair's completions give it
  /// back.
  void* context = nullptr;
};

/// A connection has one `established`, unless it fails while opening, and then one `ended`.
struct ConnectionEvent {
  enum class Kind : std::uint8_t { established, ended };

  Kind kind = Kind::established;
  Outcome outcome = Outcome::open;  ///< How it ended.
  std::string reason{};             ///< Why, for people: "the peer closed the connection".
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

/// A connection that is opening, open or ended. Destroying it disconnects.
class Connection : public detail::Handle<api::ConnectionImpl> {
 public:
  /// Connects `queue_pair` to a listener, and takes the `established` event. Throws ConnectError.
  IWARP_API static Connection connect(QueuePair& queue_pair, const Address& remote,
                                      const ConnectParameters& parameters = {});
  /// Returns at once. The connection opens by itself, and next_event() gives the result. Throws
  /// ConnectError only if there is no route or no socket to begin with.
  IWARP_API static Connection start_connect(QueuePair& queue_pair, const Address& remote,
                                            const ConnectParameters& parameters = {});

  /// The two ends of the TCP connection.
  IWARP_API Address local() const;
  IWARP_API Address remote() const;
  /// The peer's, also if it rejected. Empty until its answer has come.
  IWARP_API std::span<const std::byte> private_data() const;
  /// ConnectParameters::context
  IWARP_API void* context() const;

  /// Starts an orderly close, or gives up a connection that is opening. When it returns, unfinished
  /// requests have been flushed to their completion queues. Harmless if repeated.
  IWARP_API void disconnect();

  /// Takes the next event. Returns nothing if the time runs out, which by default is at once.
  IWARP_API std::optional<ConnectionEvent> next_event(std::chrono::milliseconds timeout = {});
  /// Readable while next_event() has something.
  IWARP_API int descriptor();
  /// Waits for the connection to end, and takes no event. Returns Outcome::open if the time runs
  /// out.
  IWARP_API Outcome wait_until_ended(std::chrono::milliseconds timeout);

 private:
  friend class ConnectRequest;
  explicit Connection(const std::shared_ptr<api::ConnectionImpl>& impl);
};

/// A peer that waits for an answer. Destroying it unanswered rejects the peer.
class ConnectRequest : public detail::Handle<api::ConnectionImpl> {
 public:
  /// Who asks, and what came with the MPA request.
  IWARP_API Address remote() const;
  IWARP_API std::span<const std::byte> private_data() const;

  /// Takes the `established` event. Throws ConnectError if the peer has gone or never becomes
  /// ready.
  IWARP_API Connection accept(QueuePair& queue_pair, const ConnectParameters& parameters = {});
  /// Returns at once. Connection::next_event() gives the result, also if the peer has gone already.
  IWARP_API Connection start_accept(QueuePair& queue_pair,
                                    const ConnectParameters& parameters = {});
  /// Throws std::system_error with EINVAL if the request has been answered.
  IWARP_API void reject(std::span<const std::byte> private_data = {});

 private:
  friend class Listener;
  explicit ConnectRequest(std::shared_ptr<api::ConnectionImpl> impl) : Handle{std::move(impl)} {}
};

/// A listening TCP port. Destroying it resets the requests that were not taken.
class Listener : public detail::Handle<api::ListenerImpl> {
 public:
  /// Port 0 picks a free port. While `backlog` requests wait to be taken, further peers wait in
  /// TCP.
  IWARP_API Listener(const Device& device, const Address& local, std::size_t backlog = 128);

  /// With the port that was picked, if 0 was asked for.
  IWARP_API Address local() const;
  /// Returns nothing if the time runs out, which by default is at once.
  IWARP_API std::optional<ConnectRequest> next_request(std::chrono::milliseconds timeout = {});
  /// Readable while next_request() has something.
  IWARP_API int descriptor();
};

}  // namespace iwarp
