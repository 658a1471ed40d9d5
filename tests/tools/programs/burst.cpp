// burst COUNT [fork|close-and-fork]: emits COUNT per-message events as fast as it can, then one of
// INFO level. With "fork", a child that does not exec does the same. "close-and-fork" first closes
// descriptors.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdint>
#include <string>

#include "trace/rdma_events.hpp"
#include "trace/start.hpp"

int main(int argc, char** argv) {
  iwarp::trace::start();
  if (argc > 2 && std::string{argv[2]} == "close-and-fork") {
    for (int fd = 3; fd < 256; ++fd) close(fd);
  }
  const pid_t child = argc > 2 ? fork() : 0;
  // In turn: LTTng drops events if one writer gets a whole buffer ahead of another in mid-event.
  if (child > 0 && waitpid(child, nullptr, 0) != child) return 1;
  const std::uint64_t count = std::stoull(argv[1]);
  const iwarp::trace::TraceId trace_id{.node = 1};
  for (std::uint64_t id = 0; id < count; ++id) {
    iwarp::trace::post(trace_id, {.qp = 1, .id = id, .opcode = "send", .length = 0});
  }
  iwarp::trace::message_counts(trace_id, {.send = count});
}
