// One request to the key-value server. Exits with 1 if the key is missing, and with 2 for an error.
//
//   kv-client 127.0.0.1:7174 put colour blue
//   kv-client 127.0.0.1:7174 get colour

#include "client.hpp"

#include <iostream>
#include <vector>

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv, argv + argc);
  const auto is = [&](const char* command, std::size_t arguments) {
    return words.size() == 3 + arguments && words[2] == command;
  };
  if (!is("get", 1) && !is("put", 2) && !is("erase", 1) && !is("stats", 0)) {
    throw std::invalid_argument{
        "usage: kv-client ADDRESS:PORT get KEY | put KEY VALUE | erase KEY | stats"};
  }

  kv::Client client{iwarp::Device{}, iwarp::Address::parse(words[1])};
  if (is("erase", 1)) return client.erase(words[3]) ? 0 : 1;
  if (is("put", 2)) client.put(words[3], words[4]);
  if (is("stats", 0)) std::cout << client.stats();
  if (is("get", 1)) {
    const auto value = client.get(words[3]);
    if (!value) return 1;
    std::cout << *value << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << "kv-client: " << error.what() << '\n';
  return 2;
}
