// Makes three connections to itself: one that is terminated, one that is rejected with bytes that
// would drive a terminal, and one that is still open when the process is killed.
#include <array>
#include <chrono>
#include <csignal>
#include <future>
#include <string_view>

#include "iwarp/iwarp.hpp"

namespace {

using namespace iwarp;

constexpr std::chrono::seconds kPatience{30};

std::span<const std::byte> bytes_of(std::string_view text) {
  return std::as_bytes(std::span{text});
}

struct Side {
  explicit Side(const Device& device)
      : domain{device}, completions{device, 128}, queue_pair{domain, completions, completions} {}

  ProtectionDomain domain;
  CompletionQueue completions;
  QueuePair queue_pair;
};

std::future<Connection> start_connecting(Side& side, const Listener& listener) {
  return std::async(std::launch::async, [&] {
    return Connection::connect(side.queue_pair, listener.local(),
                               {.private_data = bytes_of("hello")});
  });
}

void write_without_permission(const Device& device, Listener& listener) {
  Side client{device};
  Side server{device};
  std::array<std::byte, 8> memory{};
  const MemoryRegion source{client.domain, memory, {}};
  const MemoryRegion target{server.domain, memory, {}};

  auto connecting = start_connecting(client, listener);
  Connection accepted = listener.next_request(kPatience).value().accept(server.queue_pair);
  Connection connected = connecting.get();
  const std::array slices{source.slice(0, memory.size())};
  client.queue_pair.post(
      SendRequest{.operation = Operation::write, .local = slices, .remote = target.remote()});
  accepted.wait_until_ended(kPatience);
  connected.wait_until_ended(kPatience);
}

void reject_rudely(const Device& device, Listener& listener) {
  Side client{device};
  auto connecting = start_connecting(client, listener);
  listener.next_request(kPatience).value().reject(bytes_of("\x1b[2J\xff"));
  connecting.wait();
}

void die_connected(const Device& device, Listener& listener) {
  Side client{device};
  Side server{device};
  auto connecting = start_connecting(client, listener);
  const Connection accepted = listener.next_request(kPatience).value().accept(server.queue_pair);
  const Connection connected = connecting.get();
  std::raise(SIGKILL);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): aborting with the message is the right report
int main() {
  const Device device;
  Listener listener{device, Address::parse("127.0.0.1:0")};
  write_without_permission(device, listener);
  reject_rudely(device, listener);
  die_connected(device, listener);
}
