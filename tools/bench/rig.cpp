#include "tools/bench/rig.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <tuple>

#include "tools/common/loopback_port.hpp"
#include "tools/common/temporary_directory.hpp"
#include "tools/common/wait.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools::bench {
namespace {

// For `iwarp run --trace` to stop its daemons.
constexpr std::chrono::seconds kTimeToStop{10};
constexpr std::chrono::milliseconds kListenerCheckInterval{5};

bool is_ignored(int signal) {
  struct sigaction action{};
  sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

}  // namespace

class Rig::Job {
 public:
  Job(const Rig& rig, const Arguments& arguments)
      : arguments_{arguments},
        output_{checked(memfd_create("output", MFD_CLOEXEC), "memfd_create")},
        child_{{.arguments = arguments,
                .output = output_.get(),
                .errors = output_.get(),
                .prepare = [&] { sigprocmask(SIG_SETMASK, &rig.original_mask_, nullptr); }}} {}

  ~Job() {
    child_.send(SIGTERM);
    std::ignore = wait_until([&] { return child_.poll().has_value(); }, kTimeToStop);
  }

  // Throws if it ended badly.
  bool has_ended() {
    const std::optional<int> status = child_.poll();
    if (status && WIFSIGNALED(*status)) fail(fmt::format("died: {}", strsignal(WTERMSIG(*status))));
    if (status && *status != 0) fail(fmt::format("exited with {}", WEXITSTATUS(*status)));
    return status.has_value();
  }

  std::string printed() const {
    std::ostringstream text;
    text << std::ifstream{fmt::format("/proc/self/fd/{}", output_.get())}.rdbuf();
    return text.str();
  }

  [[noreturn]] void fail(std::string_view how) const {
    throw std::runtime_error{
        fmt::format("`{}` {}. It printed:\n{}", fmt::join(arguments_, " "), how, printed())};
  }

 private:
  Arguments arguments_;
  Descriptor output_;
  Child child_;
};

Rig::Rig(std::chrono::milliseconds time_limit) : time_limit_{time_limit} {
  std::signal(SIGCHLD, SIG_DFL);  // children cannot be waited for while it is ignored
  sigemptyset(&held_);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGTERM}) {
    if (!is_ignored(signal)) sigaddset(&held_, signal);
  }
  sigprocmask(SIG_BLOCK, &held_, &original_mask_);
}

Rig::~Rig() {
  remove_directory();
  sigprocmask(SIG_SETMASK, &original_mask_, nullptr);
}

// No polling: on a small machine every wake-up takes a core from what is being measured.
bool Rig::doze(Clock::time_point deadline) const {
  const std::int64_t left = std::chrono::nanoseconds{deadline - Clock::now()}.count();
  if (left <= 0) return false;
  const timespec timeout{.tv_sec = left / std::nano::den, .tv_nsec = left % std::nano::den};
  const int signal = sigtimedwait(&held_, nullptr, &timeout);
  if (signal < 0 || signal == SIGCHLD) return true;
  raise(signal);
  throw std::runtime_error{"interrupted"};
}

std::string Rig::run(const Arguments& program) {
  const auto deadline = Clock::now() + time_limit_;
  Job job{*this, program};
  while (!job.has_ended()) {
    if (!doze(deadline)) job.fail("did not end in time");
  }
  return job.printed();
}

Rig::Printed Rig::run_pair(Arguments server, Arguments client) {
  const auto deadline = Clock::now() + time_limit_;
  const LoopbackPort port;
  for (Arguments* arguments : {&server, &client}) {
    std::ranges::replace(*arguments, std::string{kPort}, std::to_string(port.number()));
  }

  Job serving{*this, server};
  while (!port.has_listener()) {
    if (serving.has_ended() || Clock::now() > deadline) serving.fail("did not listen");
    doze(Clock::now() + kListenerCheckInterval);
  }
  Job asking{*this, client};
  while (true) {
    const bool client_ended = asking.has_ended();
    if (serving.has_ended() && client_ended) return {serving.printed(), asking.printed()};
    if (!doze(deadline)) (client_ended ? serving : asking).fail("did not end in time");
  }
}

const std::filesystem::path& Rig::fresh_directory() {
  remove_directory();
  return directory_ = make_temporary_directory("iwarp-bench");
}

void Rig::remove_directory() {
  std::error_code ignored;
  if (!directory_.empty()) std::filesystem::remove_all(std::exchange(directory_, {}), ignored);
}

}  // namespace iwarp::tools::bench
