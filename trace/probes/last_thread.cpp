// Nothing happens while the main thread lives. After it, a thread of ours looks for the others.
#include "trace/probes/last_thread.hpp"

#include <dirent.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "cm/parse_number.hpp"
#include "trace/probes/fork.hpp"

namespace iwarp::trace {
namespace {

constexpr timespec kLookInterval{.tv_nsec = 50'000'000};

// The watch begins when both hold, in whichever order they come about.
enum Condition : unsigned { has_own_threads = 1, main_has_ended = 2, both = 3 };
constinit std::atomic<unsigned> conditions{0};
pthread_key_t held_by_main;

struct ThreadStatus {
  char name[32]{};
  char state = 0;
  std::uint64_t blocked = 0;
  long threads_in_process = 0;
};

template <typename Number>
Number number_at(std::string_view text, int base) {
  return take_number<Number>(text, base).value_or(0);
}

// Left empty if the thread has gone.
ThreadStatus status_of(const char* thread) {
  ThreadStatus status;
  char line[PATH_MAX];
  std::snprintf(line, sizeof line, "/proc/self/task/%s/status", thread);
  std::FILE* file = std::fopen(line, "re");
  if (file == nullptr) return status;
  while (std::fgets(line, sizeof line, file) != nullptr) {
    const auto value_of = [&line](std::string_view key) {
      return std::string_view{line}.starts_with(key) ? line + key.size() : nullptr;
    };
    if (const char* name = value_of("Name:\t")) std::sscanf(name, "%31[^\n]", status.name);
    if (const char* state = value_of("State:\t")) status.state = *state;
    if (const char* mask = value_of("SigBlk:\t"))
      status.blocked = number_at<std::uint64_t>(mask, 16);
    if (const char* count = value_of("Threads:\t"))
      status.threads_in_process = number_at<long>(count, 10);
  }
  std::fclose(file);
  return status;
}

// A program may have such a name itself, and its threads inherit that.
bool is_ours_or_lttngs(const ThreadStatus& thread) {
  constexpr auto bit = [](int signal) { return std::uint64_t{1} << (signal - 1); };
  constexpr std::uint64_t kTelling = bit(SIGTERM) | bit(SIGUSR2) | bit(SIGWINCH) | bit(SIGPWR);
  const std::string_view name{thread.name};
  return (name.starts_with("iwarp-") || name.ends_with("-ust")) &&
         (thread.blocked & kTelling) == kTelling;
}

bool program_has_ended() {
  DIR* threads = ::opendir("/proc/self/task");
  if (threads == nullptr) return false;
  long not_the_programs = 0;
  ThreadStatus last;
  const dirent* entry = nullptr;
  while ((entry = ::readdir(threads)) != nullptr) {
    if (entry->d_name[0] == '.') continue;
    last = status_of(entry->d_name);
    if (last.state != 'Z' && !is_ours_or_lttngs(last)) break;
    ++not_the_programs;
  }
  ::closedir(threads);
  // A listing can miss a thread while others come and go, but the count cannot.
  return entry == nullptr && not_the_programs == last.threads_in_process;
}

void* watch(void* /*nothing*/) {
  ::pthread_setname_np(::pthread_self(), "iwarp-exit");
  while (!program_has_ended()) ::nanosleep(&kLookInterval, nullptr);
  std::exit(0);  // as the C library does after the last thread
}

void note(Condition condition) {
  if ((conditions.fetch_or(condition) ^ condition) != both) return;
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  if (::pthread_create(&thread, nullptr, watch, nullptr) == 0) ::pthread_detach(thread);
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void become_main() {
  conditions &= ~main_has_ended;
  ::pthread_setspecific(held_by_main, &held_by_main);
}

// If another thread loads this library, it stands in: the program has not ended while it lives.
[[gnu::constructor]] void mark_main_thread() {
  if (::pthread_key_create(&held_by_main, [](void*) { note(main_has_ended); }) != 0) return;
  become_main();
  static constinit ForkHandlers handlers{.in_child = become_main};
  on_fork(ForkOrder::no_locks, handlers);
}

}  // namespace

void end_with_the_programs_last_thread() { note(has_own_threads); }

}  // namespace iwarp::trace
