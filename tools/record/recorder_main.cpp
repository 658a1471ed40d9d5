// iwarp-recorder: keeps one LTTng daemon and session for a Recording. See protocol.hpp.
#include <fmt/format.h>
#include <poll.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <future>
#include <limits>
#include <stdexcept>

#include "tools/common/errors.hpp"
#include "tools/record/daemon.hpp"
#include "tools/record/identity.hpp"
#include "tools/record/protocol.hpp"
#include "tools/record/session.hpp"
#include "transport/system/descriptor.hpp"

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

std::uint64_t free_space() {
  struct statvfs disk{};
  const bool is_known = statvfs(".", &disk) == 0 && disk.f_blocks != 0;
  return is_known ? disk.f_bavail * disk.f_frsize : std::numeric_limits<std::uint64_t>::max();
}

// Once a write has failed, LTTng leaves a torn packet and lets the program wait for its buffers.
// So the recording ends while there is room to complete it. False if that is why it ends.
bool wait_for_the_end() {
  constexpr int check_interval_ms = 20;
  constexpr std::uint64_t ample_reserve = 32 << 20;
  const std::uint64_t reserve = std::min(ample_reserve, free_space() / 2);
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  while (poll(&input, 1, check_interval_ms) <= 0) {
    if (free_space() <= reserve) return false;
  }
  return true;
}

// LTTng 2.13 can deadlock when it fails to write metadata, and its calls have no time limit.
std::uint64_t finish_in_time(const SessionDaemon& daemon) {
  constexpr std::chrono::seconds limit_on_a_full_disk{3};
  constexpr std::chrono::minutes limit{2};
  auto lost = std::async(std::launch::async, finish_session);
  const auto ends_within = [&](auto time) {
    return lost.wait_for(time) == std::future_status::ready;
  };
  if (ends_within(limit_on_a_full_disk) || (free_space() != 0 && ends_within(limit)))
    return lost.get();
  daemon.kill();
  throw std::runtime_error{free_space() == 0 ? "the disk is full" : "LTTng did not finish writing"};
}

void finish(const SessionDaemon& daemon, bool program_has_ended) {
  try {
    if (!program_has_ended) say("the disk is full or nearly so; the program goes on unrecorded");
    if (const auto lost = finish_in_time(daemon))
      say(fmt::format("the trace lacks {} events", lost));
    // LTTng counts what its buffers could not take, but not what it failed to write.
    if (free_space() == 0) throw std::runtime_error{"the disk is full"};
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
  finish(daemon, wait_for_the_end());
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
