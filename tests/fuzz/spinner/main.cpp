// iwarp-spinner FIRST_SEED ROUNDS: random calls of verbs and rdma_cm, from several threads, through
// the drop-in library. A seed fixes each thread's choices, but not how the threads interleave.
// The device takes its options from the IWARP_* variables.

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <future>

#include "tests/fuzz/spinner/round.hpp"
#include "tests/support/wait.hpp"

namespace iwarp::spinner {
namespace {

// A connect may be aimed at a port whose listener has gone, and must not find a stranger there.
// It starts afresh, since a process with threads cannot enter a user namespace.
void enter_own_network(std::span<char*> arguments) {
  constexpr const char* kInside = "TEST_HAS_OWN_NETWORK";
  if (std::getenv(kInside) != nullptr) return;
  std::vector<const char*> again{"unshare", "-rn", "sh", "-ec", "ip link set lo up; exec \"$@\"",
                                 "-"};
  again.insert(again.end(), arguments.begin(), arguments.end());
  again.push_back(nullptr);
  setenv(kInside, "1", 1);
  worked(execvp(again.front(), const_cast<char**>(again.data())), "unshare");
}

// It counts seconds instead of reading the clock, so that time spent suspended is not held against
// the round.
void run_watched(Round& round) {
  auto running = std::async(std::launch::async, [&round] { round.run(); });
  constexpr std::chrono::seconds kTick{1};
  for (auto waited = kTick; running.wait_for(kTick) != std::future_status::ready; waited += kTick) {
    if (waited < test::kPatience) continue;
    std::fputs("iwarp-spinner: the round hangs; a core dump shows where\n", stderr);
    std::abort();
  }
  running.get();
}

int spin(unsigned first_seed, unsigned rounds) {
  ibv_context** devices = made(rdma_get_devices(nullptr), "rdma_get_devices");
  set_blocking(devices[0]->async_fd, false);
  unsigned long connections = 0;
  unsigned long successes = 0;
  // On a busy machine a round may be over before the device's thread has had a turn.
  for (unsigned seed = first_seed; seed - first_seed < rounds || connections == 0 || successes == 0;
       ++seed) {
    std::printf("seed %u: ", seed);
    std::fflush(stdout);
    Round round{devices[0], seed};
    run_watched(round);
    const Commons& counts = round.commons();
    std::printf("%u connections, %u successes\n", counts.connections.load(),
                counts.successes.load());
    connections += counts.connections;
    successes += counts.successes;
  }
  std::printf("in all: %lu connections, %lu successes\n", connections, successes);
  rdma_free_devices(devices);
  return 0;
}

}  // namespace
}  // namespace iwarp::spinner

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::fputs("usage: iwarp-spinner FIRST_SEED ROUNDS\n", stderr);
    return 2;
  }
  iwarp::spinner::enter_own_network({argv, argv + argc});
  return iwarp::spinner::spin(static_cast<unsigned>(std::stoul(argv[1])),
                              static_cast<unsigned>(std::stoul(argv[2])));
} catch (const std::exception& error) {
  std::fprintf(stderr, "iwarp-spinner: %s\n", error.what());
  return 1;
}
