#include "transport/dropin/cm/event_thread.hpp"

#include <pthread.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <utility>

namespace iwarp::dropin {
namespace {

using namespace std::chrono_literals;

// The way back is a few microseconds of work, but a busy machine may put it off for long.
constexpr auto kCpuTimeToReturn = 1ms;
constexpr auto kLongestWait = 1s;
constexpr timespec kPause{.tv_nsec = 100'000};

std::chrono::nanoseconds read_clock(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

// Running, or held up by the kernel as in a page fault; not asleep and not gone.
bool is_busy(pid_t thread) {
  std::string stat;
  std::getline(std::ifstream{"/proc/self/task/" + std::to_string(thread) + "/stat"}, stat);
  const std::size_t end_of_name = stat.rfind(") ");
  return end_of_name != std::string::npos &&
         (stat[end_of_name + 2] == 'R' || stat[end_of_name + 2] == 'D');
}

}  // namespace

EventThread EventThread::current() {
  static constinit thread_local EventThread thread;
  // The clock's number changes with the thread's id, as in a forked child, and takes no system
  // call.
  clockid_t clock = 0;
  ::pthread_getcpuclockid(::pthread_self(), &clock);
  if (std::exchange(thread.cpu_clock_, clock) != clock) thread.id_ = ::gettid();
  return thread;
}

void EventThread::let_run_until(const std::function<bool()>& has_arrived) const {
  if (id_ == 0 || id_ == current().id_ || has_arrived()) return;
  const auto cpu_limit = read_clock(cpu_clock_) + kCpuTimeToReturn;
  const auto time_limit = read_clock(CLOCK_MONOTONIC) + kLongestWait;
  while (!has_arrived() && is_busy(id_) && read_clock(cpu_clock_) < cpu_limit &&
         read_clock(CLOCK_MONOTONIC) < time_limit) {
    // Not nanosleep: LTTng may hold its descriptors' lock here, and TSan's stand-in then deadlocks.
    ::clock_nanosleep(CLOCK_MONOTONIC, 0, &kPause, nullptr);
  }
}

}  // namespace iwarp::dropin
