// iwarp-bench-peer WORK server|client PORT COUNT: one end of a measurement on loopback.
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>
#include <string_view>

#include "tools/bench/peer/works.hpp"
#include "tools/common/errors.hpp"

namespace iwarp::tools::bench {
namespace {

constexpr struct {
  std::string_view name;
  void (*play)(const Part&);
} kWorks[] = {{"tcp-polled", tcp_polled},   {"tcp-blocking", tcp_blocking},
              {"tcp-stream", tcp_stream},   {"tcp-cycles", tcp_cycles},
              {"rdma-cycles", rdma_cycles}, {"rdma-crowd", rdma_crowd}};

void play(int argc, char** argv) {
  for (const auto& work : kWorks) {
    if (argc != 5 || work.name != argv[1] || std::atoi(argv[4]) <= 0) continue;
    work.play({.is_server = std::string_view{argv[2]} == "server",
               .address = {.sin_family = AF_INET,
                           .sin_port = htons(static_cast<in_port_t>(std::atoi(argv[3]))),
                           .sin_addr = {htonl(INADDR_LOOPBACK)}},
               .count = std::atoi(argv[4])});
    return;
  }
  throw std::invalid_argument{"this is a helper of `iwarp bench`"};
}

}  // namespace
}  // namespace iwarp::tools::bench

int main(int argc, char** argv) {
  using namespace iwarp::tools;
  try {
    bench::play(argc, argv);
    return kExitOk;
  } catch (const std::exception& error) {
    say(error.what());
    return kExitCouldNotWork;
  }
}
