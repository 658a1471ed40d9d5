// Waits for one client, and sends its message back in capitals.
//
//   server 127.0.0.1:7174

#include <array>
#include <cctype>
#include <iostream>
#include <iwarp/iwarp.hpp>

using namespace std::chrono_literals;

int main(int argc, char** argv) try {
  if (argc != 2) throw std::invalid_argument{"usage: server ADDRESS:PORT"};
  const iwarp::Device device;
  iwarp::Listener listener{device, iwarp::Address::parse(argv[1])};
  std::cout << "listening on " << listener.local().to_string() << '\n' << std::flush;

  const iwarp::ProtectionDomain domain{device};
  std::array<char, 256> text{};
  const iwarp::MemoryRegion region{
      domain, std::as_writable_bytes(std::span{text}), {.local_write = true}};
  iwarp::CompletionQueue completions{device, 2};
  iwarp::QueuePair queue_pair{domain, completions, completions};

  // iWARP has no retry for a Send that finds no receive, so post it before accepting.
  const iwarp::Slice room = region.slice(0, text.size());
  queue_pair.post(iwarp::ReceiveRequest{.local = {&room, 1}});
  auto request = listener.next_request(1min);
  if (!request) throw std::runtime_error{"no client came"};
  iwarp::Connection connection = request->accept(queue_pair);

  const auto received = completions.wait(10s);
  if (!received || received->status != iwarp::Status::success)
    throw std::runtime_error{"no message came"};
  for (char& letter : text)
    letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const iwarp::Slice answer = region.slice(0, received->length);
  queue_pair.post(iwarp::SendRequest{.local = {&answer, 1}});

  std::cout << connection.remote().to_string() << ' ' << to_string(connection.wait_until_ended(10s))
            << '\n';
} catch (const std::exception& error) {
  std::cerr << "server: " << error.what() << '\n';
  return 1;
}
