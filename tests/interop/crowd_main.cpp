// Many connections that each open and close.
//
//   crowd connect ADDRESS COUNT   prints how many were established
//   crowd listen ADDRESS FILE     serves until FILE exists
//
// Fails if a connection does not end, or if the process is left with more sockets than it had.
#include <atomic>
#include <filesystem>
#include <iostream>
#include <iwarp/iwarp.hpp>
#include <thread>

#include "tests/support/wait.hpp"

namespace {

using namespace iwarp;
namespace fs = std::filesystem;

constexpr int kThreads = 25;

std::size_t count_sockets() {
  std::size_t count = 0;
  for (const auto& entry : fs::directory_iterator{"/proc/self/fd"}) {
    std::error_code closed_meanwhile;
    if (entry.is_socket(closed_meanwhile)) ++count;
  }
  return count;
}

// True if it was established.
template <typename Open>
bool open_and_close(const Device& device, Open open) {
  const ProtectionDomain domain{device};
  const CompletionQueue completions{device, 4};
  QueuePair queue_pair{domain, completions, completions, {}};
  try {
    Connection connection = open(queue_pair);
    connection.disconnect();
    if (connection.wait_until_ended(test::kPatience) == Outcome::open) {
      throw std::runtime_error{"a connection hangs"};
    }
    return true;
  } catch (const ConnectError&) {
    return false;
  }
}

template <typename Work>
void in_parallel(const Work& work) {
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) thread = std::jthread{work};
}

void connect_many(const Device& device, const Address& remote, int count) {
  std::atomic<int> begun{0};
  std::atomic<int> established{0};
  const auto connect = [&](QueuePair& queue_pair) {
    return Connection::connect(queue_pair, remote);
  };
  in_parallel([&] {
    while (begun++ < count) established += open_and_close(device, connect) ? 1 : 0;
  });
  std::cout << established << '\n';
}

void serve(const Device& device, const Address& local, const fs::path& stop) {
  Listener listener{device, local};
  in_parallel([&] {
    while (!fs::exists(stop)) {
      if (auto request = listener.next_request(std::chrono::milliseconds{50})) {
        open_and_close(device, [&](QueuePair& queue_pair) { return request->accept(queue_pair); });
      }
    }
  });
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments{argv + 1, argv + argc};
  const Device device;
  // The first queue pair opens the socket for `iwarp status`, which stays.
  const ProtectionDomain domain{device};
  const CompletionQueue completions{device, 4};
  const QueuePair first{domain, completions, completions, {}};
  const std::size_t before = count_sockets();
  if (arguments.at(0) == "listen") {
    serve(device, Address::parse(arguments.at(1)), arguments.at(2));
  } else {
    connect_many(device, Address::parse(arguments.at(1)), std::stoi(arguments.at(2)));
  }
  if (test::wait_until([&] { return count_sockets() == before; })) return 0;
  throw std::runtime_error{std::to_string(count_sockets()) + " sockets are open, and " +
                           std::to_string(before) + " were"};
} catch (const std::exception& error) {
  std::cerr << "crowd: " << error.what() << '\n';
  return 1;
}
