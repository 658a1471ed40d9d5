// Sends numbered messages and ends at once, with its node open.
//
//   rds_leaver NODE MESSAGES SIZE exit|signal
//
// `signal` exits from a handler that interrupts receive().

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <iostream>

#include "tests/transport/rds/numbered.hpp"

int main(int argc, char** argv) try {
  using namespace iwarp;
  if (argc != 5) throw std::invalid_argument{"wrong number of arguments"};
  rds::Socket socket =
      rds::Node{Address::parse("127.0.0.1:0"), {.peer_timeout = std::chrono::hours{1}}}.bind();
  for (std::uint64_t number = 0; number < std::stoul(argv[2]); ++number) {
    const auto message = test::numbered(number, std::stoul(argv[3]));
    if (const auto error = socket.send({Address::parse(argv[1]), 4000}, message)) {
      throw std::system_error{error, "send"};
    }
  }
  if (std::string_view{argv[4]} == "signal") {
    std::signal(SIGTERM, [](int) {
      std::puts("exiting");
      std::fflush(stdout);
      std::exit(0);
    });
    std::cout << getpid() << " waiting\n" << std::flush;
    socket.receive({});
    return 1;
  }
  std::exit(0);
} catch (const std::exception& error) {
  std::cerr << "rds_leaver: " << error.what() << '\n';
  return 1;
}
