// iwarp-recorder: keeps one LTTng daemon and session for a Recording. See protocol.hpp.
#include <fmt/core.h>
#include <poll.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <exception>
#include <stdexcept>

#include "tools/common/errors.hpp"
#include "tools/record/daemon.hpp"
#include "tools/record/identity.hpp"
#include "tools/record/protocol.hpp"
#include "tools/record/session.hpp"
#include "transport/link/descriptor.hpp"

namespace iwarp::tools {
namespace {

// Only the end of the input ends a recording, so a signal meant for the program cannot cut it
// short.
void block_signals() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
}

void answer(const std::string& line) { dprintf(STDOUT_FILENO, "%s\n", line.c_str()); }

// LTTng counts what its buffers could not take, but not what it failed to write.
bool disk_is_full() {
  struct statvfs disk{};
  return statvfs(".", &disk) == 0 && disk.f_blocks != 0 && disk.f_bavail == 0;
}

// A full disk ends the recording early, which lets the program go on.
void wait_for_the_end() {
  constexpr int check_interval_ms = 1000;
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  while (poll(&input, 1, check_interval_ms) <= 0 && !disk_is_full()) {
  }
}

void finish() {
  try {
    if (const auto lost = finish_session()) say(fmt::format("the trace lacks {} events", lost));
    if (disk_is_full()) throw std::runtime_error{"the disk is full"};
  } catch (const std::exception& error) {
    say(fmt::format("the trace may be incomplete: {}", error.what()));
  }
}

void record(const char* directory, bool with_messages) {
  block_signals();
  closefrom(STDERR_FILENO + 1);  // or whoever reads a pipe of the program's would wait for us too
  checked(chdir(directory), directory);

  const OrdinaryIdentity identity;
  const SessionDaemon daemon;
  start_session(with_messages);
  answer(fmt::format("{}{}", kReady, daemon.home().string()));
  wait_for_the_end();
  finish();
}

}  // namespace
}  // namespace iwarp::tools

int main(int argc, char** argv) {
  using namespace iwarp::tools;
  try {
    if (argc != 3) throw std::invalid_argument{"this is a helper of `iwarp run --trace`"};
    record(argv[1], std::string_view{argv[2]} == kWithMessages);
    return kExitOk;
  } catch (const std::exception& error) {
    answer(error.what());
    return kExitCouldNotWork;
  }
}
