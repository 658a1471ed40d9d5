// Many clients of the key-value server at once. In each round they all have a request outstanding:
// some replace a few values while the others read them, and check that each is whole.
//
//   kv-load 127.0.0.1:7174 1000 20

#include <charconv>
#include <deque>
#include <iostream>

#include "client.hpp"

namespace {

constexpr const char* kUsage = "usage: kv-load ADDRESS:PORT CLIENTS ROUNDS";
constexpr std::size_t kKeys = 7;
constexpr std::size_t kRequestsPerPut = 4;

std::size_t positive(std::string_view text) {
  std::size_t number = 0;
  const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  if (end != text.data() + text.size() || number == 0) throw std::invalid_argument{kUsage};
  return number;
}

std::string key_of(std::size_t client) { return "load-" + std::to_string(client % kKeys); }

// One letter, which also gives the length. So no mixture of two values is a value.
std::string value_of(std::size_t number) {
  const std::size_t index = number % 26;
  std::string value(1 + 600 * index, static_cast<char>('a' + index));
  return value;
}

bool is_whole(const std::optional<std::string>& value) {
  return value && !value->empty() &&
         *value == value_of(static_cast<std::size_t>(value->front() - 'a'));
}

void play_round(std::deque<kv::Client>& clients, std::size_t round) {
  const auto puts = [round](std::size_t client) { return (client + round) % kRequestsPerPut == 0; };
  for (std::size_t i = 0; i < clients.size(); ++i)
    puts(i) ? clients[i].start_put(key_of(i), value_of(i + round))
            : clients[i].start_get(key_of(i));
  for (std::size_t i = 0; i < clients.size(); ++i) {
    if (puts(i)) {
      clients[i].finish_put();
    } else if (!is_whole(clients[i].finish_get())) {
      throw std::runtime_error{"the value of " + key_of(i) + " is not one that was put"};
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument{kUsage};
  const iwarp::Address server = iwarp::Address::parse(argv[1]);
  const std::size_t count = positive(argv[2]);
  const std::size_t rounds = positive(argv[3]);

  const iwarp::Device device;
  std::deque<kv::Client> clients;
  while (clients.size() < count) clients.emplace_back(device, server);
  for (std::size_t key = 0; key < kKeys; ++key) clients.front().put(key_of(key), value_of(key));
  for (std::size_t round = 1; round <= rounds; ++round) {
    play_round(clients, round);
    std::cout << "round " << round << ": " << count << " clients served\n" << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << "kv-load: " << error.what() << '\n';
  return 1;
}
