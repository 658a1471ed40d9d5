// One side of a connection, made with the public API.
#pragma once

#include <future>
#include <iosfwd>
#include <iwarp/iwarp.hpp>
#include <optional>
#include <system_error>

#include "tests/cm/hex.hpp"
#include "tests/support/wait.hpp"

namespace iwarp {

// These two let GoogleTest print names.
std::ostream& operator<<(std::ostream& stream, Status status);
std::ostream& operator<<(std::ostream& stream, Outcome outcome);

}  // namespace iwarp

namespace iwarp::test {

inline constexpr std::size_t kMiB = std::size_t{1} << 20;
// More than the socket buffers of both ends hold while nobody reads.
inline constexpr std::size_t kFillsTheSockets = 16 * kMiB;
inline constexpr Access kFullAccess{
    .local_write = true, .remote_read = true, .remote_write = true, .remote_atomic = true};
inline constexpr const char* kIpv4 = "127.0.0.1:0";
inline constexpr const char* kIpv6 = "[::1]:0";

struct Shape {
  std::size_t memory = 8192;
  std::size_t completions = 1024;
  QueueSizes queues{
      .sends = 256, .receives = 256, .send_slices = 4, .receive_slices = 4, .inline_bytes = 64};
};

struct Endpoint {
  explicit Endpoint(const Options& options = {}, const Shape& shape = {});

  // Offsets are into `memory`.
  void post(SendRequest request, std::size_t offset = 0, std::size_t length = 0);
  void post(SendRequest request, const Slice& slice);
  void post_receive(std::uint64_t id, std::size_t offset = 0, std::size_t length = 0);
  void store(std::size_t offset, Bytes bytes);
  Buffer load(std::size_t offset, std::size_t length) const;

  // These throw if nothing comes.
  Completion next_send();
  Completion next_receive();
  Outcome outcome() { return connection->wait_until_ended(kPatience); }

  Device device;
  ProtectionDomain domain;
  Buffer memory;
  MemoryRegion region;
  CompletionQueue sends;
  CompletionQueue receives;
  QueuePair queue_pair;
  std::optional<Connection> connection;
};

// The parameters' private data must outlive the future.
std::future<void> start_connecting(Endpoint& client, const Address& remote,
                                   const ConnectParameters& parameters = {});
ConnectRequest next_request(Listener& listener);
void connect(Endpoint& client, Endpoint& server, const ConnectParameters& parameters = {},
             const char* address = kIpv4);

bool is_empty(CompletionQueue& queue);
// How the connect failed, or Outcome::open.
Outcome outcome_of(std::future<void> connecting);

// The errno value that `action` throws, or 0.
template <typename Action>
int error_of(Action action) {
  try {
    action();
  } catch (const std::system_error& error) {
    return error.code().value();
  }
  return 0;
}

}  // namespace iwarp::test
