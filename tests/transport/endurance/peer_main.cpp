// A process at the other end, to be crowded, cut off or killed.
//
//   endurance_peer serve ADDRESS [SPARE]   accepts one client after another, and sends to each.
//                                          With SPARE, it leaves only so many descriptors unused
//   endurance_peer connect ADDRESS         sends until the connection ends, and prints the outcome
#include <unistd.h>

#include <iostream>
#include <iwarp/iwarp.hpp>
#include <vector>

using namespace std::chrono_literals;

namespace {

struct Sender {
  explicit Sender(const iwarp::Device& device)
      : domain{device}, completions{device, 16}, queue_pair{domain, completions, completions} {}

  iwarp::Outcome send_until_ended(iwarp::Connection connection) {
    do {
      queue_pair.post(iwarp::SendRequest{});
      completions.wait(10min);
    } while (connection.wait_until_ended(1ms) == iwarp::Outcome::open);
    return connection.wait_until_ended(0ms);
  }

  iwarp::ProtectionDomain domain;
  iwarp::CompletionQueue completions;
  iwarp::QueuePair queue_pair;
};

void use_up_descriptors(int spare) {
  std::vector<int> taken;
  for (int fd = 0; (fd = dup(STDOUT_FILENO)) >= 0;) taken.push_back(fd);
  for (int i = 0; i < spare; ++i) close(taken.at(i));
}

void serve(const iwarp::Device& device, const iwarp::Address& address, const char* spare) {
  iwarp::Listener listener{device, address};
  if (spare != nullptr) use_up_descriptors(std::stoi(spare));
  std::cout << listener.local().to_string() << '\n' << std::flush;
  while (auto request = listener.next_request(10min)) {
    if (spare == nullptr && close(dup(STDOUT_FILENO)) != 0)
      throw std::runtime_error{"no descriptor is left for the program"};
    Sender sender{device};
    sender.send_until_ended(request->accept(sender.queue_pair));
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw std::invalid_argument{"too few arguments"};
  const iwarp::Device device;
  const auto address = iwarp::Address::parse(argv[2]);
  if (std::string_view{argv[1]} == "serve") {
    serve(device, address, argv[3]);
  } else {
    Sender sender{device};
    std::cout << to_string(
        sender.send_until_ended(iwarp::Connection::connect(sender.queue_pair, address)));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
