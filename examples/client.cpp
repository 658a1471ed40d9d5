// Sends a message to the example server, and prints the answer.
//
//   client 127.0.0.1:7174 hello

#include <array>
#include <iostream>
#include <iwarp/iwarp.hpp>
#include <string>

using namespace std::chrono_literals;

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument{"usage: client ADDRESS:PORT MESSAGE"};
  const iwarp::Device device;
  const iwarp::ProtectionDomain domain{device};
  std::string message = argv[2];
  std::array<char, 256> answer{};
  const iwarp::MemoryRegion message_region{domain, std::as_writable_bytes(std::span{message}), {}};
  const iwarp::MemoryRegion answer_region{
      domain, std::as_writable_bytes(std::span{answer}), {.local_write = true}};
  iwarp::CompletionQueue completions{device, 2};
  iwarp::QueuePair queue_pair{domain, completions, completions};

  const iwarp::Slice room = answer_region.slice(0, answer.size());
  queue_pair.post(iwarp::ReceiveRequest{.local = {&room, 1}});
  const auto connection = iwarp::Connection::connect(queue_pair, iwarp::Address::parse(argv[1]));
  const iwarp::Slice whole = message_region.slice(0, message.size());
  queue_pair.post(iwarp::SendRequest{.local = {&whole, 1}, .signaled = false});

  const auto received = completions.wait(10s);
  if (!received || received->status != iwarp::Status::success)
    throw std::runtime_error{"no answer came"};
  std::cout << std::string_view{answer.data(), received->length} << '\n';
} catch (const std::exception& error) {
  std::cerr << "client: " << error.what() << '\n';
  return 1;
}
