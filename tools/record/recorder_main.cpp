// iwarp-recorder: keeps one LTTng daemon and session for a Recording. See protocol.hpp.
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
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
#include "tools/record/omissions.hpp"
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

std::uint64_t free_space(const char* directory = ".") {
  struct statvfs disk{};
  const bool is_known = statvfs(directory, &disk) == 0 && disk.f_blocks != 0;
  return is_known ? disk.f_bavail * disk.f_frsize : std::numeric_limits<std::uint64_t>::max();
}

void close_standard_error() {
  const Descriptor nowhere{open("/dev/null", O_WRONLY | O_CLOEXEC)};
  dup2(nowhere.get(), STDERR_FILENO);
}

// Once a write has failed, LTTng leaves a torn packet and lets the program wait for its buffers.
// So the recording ends while there is room to complete it.
void wait_for_the_end(Omissions& omissions) {
  constexpr int check_interval_ms = 20;
  constexpr std::uint64_t ample_reserve = 32 << 20;
  const std::uint64_t reserve = std::min(ample_reserve, free_space() / 2);
  std::array<pollfd, 2> sources{{{STDIN_FILENO, POLLIN}, {omissions.reports(), POLLIN}}};
  char last_word = kAllHaveEnded;
  for (;;) {
    poll(sources.data(), sources.size(), check_interval_ms);
    if (sources[1].revents != 0) omissions.take_reports();
    if (sources[0].revents != 0) {
      if (read(STDIN_FILENO, &last_word, 1) != 1) break;
      close_standard_error();
    } else if (free_space() <= reserve) {
      return omissions.add("the disk is full or nearly so; the program goes on unrecorded");
    }
  }
  if (last_word != kAllHaveEnded)
    omissions.add("the recording was ended while processes still ran");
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

void finish(const SessionDaemon& daemon, Omissions& omissions) {
  try {
    if (const auto lost = finish_in_time(daemon))
      omissions.add(fmt::format("the trace lacks {} events", lost));
    // LTTng counts what its buffers could not take, but not what it failed to write.
    if (free_space() == 0) throw std::runtime_error{"the disk is full"};
  } catch (const std::exception& error) {
    omissions.add(fmt::format("the trace may be incomplete: {}", error.what()));
  }
  omissions.conclude();
}

void record(const char* directory, bool with_messages) {
  block_signals();
  closefrom(STDERR_FILENO + 1);  // or whoever reads a pipe of the program's would wait for us too
  checked(chdir(directory), directory);
  const std::uint64_t buffer_size = buffer_size_for(free_space("/dev/shm"));
  const bool program_may_change_user = getuid() == 0;

  const UnprivilegedIdentity identity;
  const SessionDaemon daemon;
  if (program_may_change_user) daemon.admit_other_users();
  start_session(with_messages, buffer_size);
  Omissions omissions{daemon.home()};
  answer(fmt::format("{}{}", kReady, daemon.home().string()));
  wait_for_the_end(omissions);
  finish(daemon, omissions);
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
