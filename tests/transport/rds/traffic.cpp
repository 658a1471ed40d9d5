// Two nodes that send each other numbered messages of mixed sizes, for running under `iwarp run`.
// Fails unless all arrive once and in order. Prints both nodes' counters, added up.
//
//   rds_traffic MESSAGES DEPTH MAX_PEERS PEER_TIMEOUT_MS

#include <future>
#include <iostream>

#include "tests/support/wait.hpp"
#include "tests/transport/rds/numbered.hpp"

namespace iwarp::test {
namespace {

constexpr std::size_t kLargestInTraffic = 100'000;

void check(std::error_code error, const char* call) {
  if (error) throw std::system_error{error, call};
}

void send_all(rds::Socket& socket, const rds::Endpoint& to, std::uint64_t count) {
  std::minstd_rand random{1};
  for (std::uint64_t number = 0; number < count; ++number) {
    check(socket.send(to, numbered(number, mixed_size(random, kLargestInTraffic)), kPatience),
          "send");
  }
  check(socket.flush(kPatience), "flush");
}

void receive_all(rds::Socket& socket, std::uint64_t count) {
  std::vector<std::byte> buffer(kLargestInTraffic);
  for (std::uint64_t number = 0; number < count; ++number) {
    const auto received = socket.receive(buffer, kPatience);
    if (!received || number_of(Bytes{buffer}.first(received->size)) != number) {
      throw std::runtime_error{"message " + std::to_string(number) + " did not come next"};
    }
  }
}

void run_traffic(std::uint64_t count, const rds::NodeOptions& options) {
  const Address any_port = Address::parse("127.0.0.1:0");
  std::array nodes{rds::Node{any_port, options}, rds::Node{any_port, options}};
  const rds::SocketOptions buffers{.send_buffer = 400'000, .receive_buffer = 400'000};
  std::array sockets{nodes[0].bind(0, buffers), nodes[1].bind(0, buffers)};
  std::vector<std::future<void>> work;
  for (const int side : {0, 1}) {
    rds::Socket& socket = sockets.at(side);
    const rds::Endpoint other = sockets.at(1 - side).endpoint();
    work.push_back(std::async(std::launch::async, send_all, std::ref(socket), other, count));
    work.push_back(std::async(std::launch::async, receive_all, std::ref(socket), count));
  }
  for (std::future<void>& each : work) each.get();
  for (rds::Socket& socket : sockets) {
    if (socket.receive({}, rds::kNoWait)) throw std::runtime_error{"one message too many came"};
  }
  const rds::Snapshot second = nodes[1].snapshot();
  for (const auto& [name, value] : nodes[0].snapshot().counters) {
    std::cout << name << ' ' << value + counter(second, name) << '\n';
  }
}

}  // namespace
}  // namespace iwarp::test

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument{"wrong number of arguments"};
  const auto number = [argv](int index) {
    return static_cast<std::uint32_t>(std::stoul(argv[index]));
  };
  iwarp::test::run_traffic(number(1), {.send_depth = number(2),
                                       .receive_depth = number(2),
                                       .max_peers = number(3),
                                       .peer_timeout = std::chrono::milliseconds{number(4)}});
} catch (const std::exception& error) {
  std::cerr << "rds_traffic: " << error.what() << '\n';
  return 1;
}
