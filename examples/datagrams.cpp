// Reliable datagrams. With one address it answers every message in capitals; with two it sends its
// messages to that node, and prints the answers.
//
//   iwarp run -- datagrams 127.0.0.1:18634
//   iwarp run -- datagrams 127.0.0.1:0 127.0.0.1:18634 hello world

#include <algorithm>
#include <array>
#include <cctype>
#include <iostream>
#include <iwarp/rds.hpp>
#include <string>

using namespace std::chrono_literals;

namespace {

constexpr std::uint16_t kServicePort = 4000;

void send(iwarp::rds::Socket& socket, const iwarp::rds::Endpoint& to, std::string_view text) {
  if (const auto error = socket.send(to, std::as_bytes(std::span{text}))) {
    throw std::system_error{error, "cannot send"};
  }
}

void serve(iwarp::rds::Node& node) {
  iwarp::rds::Socket socket = node.bind(kServicePort);
  std::cout << "serving on " << node.address().to_string() << '\n' << std::flush;
  std::array<char, 256> buffer{};
  while (const auto received = socket.receive(std::as_writable_bytes(std::span{buffer}))) {
    std::string text{buffer.data(), std::min(received->size, buffer.size())};
    for (char& c : text) c = static_cast<char>(std::toupper(static_cast<unsigned char>(c)));
    socket.take_in_doubt();  // answers to clients that have gone
    send(socket, received->from, text);
  }
}

void ask(iwarp::rds::Node& node, const iwarp::Address& server, std::span<char*> messages) {
  iwarp::rds::Socket socket = node.bind();
  for (const char* message : messages) send(socket, {server, kServicePort}, message);
  std::array<char, 256> buffer{};
  for (std::size_t count = 0; count < messages.size(); ++count) {
    const auto received = socket.receive(std::as_writable_bytes(std::span{buffer}), 30s);
    if (!received) throw std::runtime_error{"no answer came"};
    std::cout << std::string_view{buffer.data(), std::min(received->size, buffer.size())} << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 2) throw std::invalid_argument{"usage: datagrams ADDRESS:PORT [SERVER MESSAGE...]"};
  iwarp::rds::Node node{iwarp::Address::parse(argv[1])};
  if (argc == 2) {
    serve(node);
  } else {
    ask(node, iwarp::Address::parse(argv[2]), {argv + 3, argv + argc});
  }
} catch (const std::exception& error) {
  std::cerr << "datagrams: " << error.what() << '\n';
  return 1;
}
