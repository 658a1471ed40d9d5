// burst COUNT [fork]: emits COUNT per-message events as fast as it can, then one of INFO level.
// With "fork", a child that does not exec does the same.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <string>

#include "trace/rdma_events.hpp"

int main(int argc, char** argv) {
  const pid_t child = argc > 2 ? fork() : 0;
  const std::uint64_t count = std::stoull(argv[1]);
  const iwarp::trace::Subject subject{.node = 1};
  for (std::uint64_t id = 0; id < count; ++id) {
    iwarp::trace::post(subject, {.qp = 1, .id = id, .opcode = "send", .length = 0});
  }
  iwarp::trace::message_counts(subject, {.send = count});
  return child > 0 && waitpid(child, nullptr, 0) != child ? 1 : 0;
}
