#include "trace/probes/loader.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "trace/probes/fork.hpp"
#include "trace/probes/last_thread.hpp"
#include "trace/probes/module.hpp"
#include "trace/probes/recorder.hpp"
#include "trace/probes/wait_files.hpp"

namespace iwarp::trace {
namespace {

constinit std::atomic<const Module*> loaded{nullptr};
constinit std::atomic<int> status_of_exit{-1};
constinit thread_local sigset_t mask_before_fork{};

// By its full path: a sanitizer's stand-in for dlopen() does not search ours.
const Module* open_module() {
  Dl_info symbol{};
  void* self = nullptr;
  char path[PATH_MAX + sizeof "/" IWARP_MODULE]{};
  ::dladdr1(&loaded, &symbol, &self, RTLD_DL_LINKMAP);
  ::dlinfo(self, RTLD_DI_ORIGIN, path);
  std::strncat(path, "/" IWARP_MODULE, sizeof path - PATH_MAX);
  void* module = ::dlopen(path, RTLD_NOW);
  if (module == nullptr) return nullptr;
  return static_cast<const Module*>(::dlsym(module, "iwarp_lttng_module"));
}

bool prepare_dev_shm() {
  const int error = make_wait_files();
  if (error != 0) report_unrecorded("it cannot make a file in /dev/shm: ", std::strerror(error));
  return error == 0;
}

void report_unless_recorded() {
  if (!is_recorded())
    report_unrecorded("LTTng's daemon is out of its reach, or has no room in /dev/shm");
}

void restart_in_child() {
  const int error = errno;
  const bool was_recorded = is_recorded();
  // The parent may have changed its user.
  if (prepare_dev_shm()) {
    loaded.load()->after_fork_in_child(&mask_before_fork);
    if (was_recorded) report_unless_recorded();
  } else {
    loaded.load()->after_fork_in_parent(&mask_before_fork);  // only unlocks
  }
  errno = error;
}

// Without these a child's events carry its parent's process id, and its exit cancels threads that
// it does not have.
void follow_forks() {
  // That library does the same for a program that preloads it, and twice would deadlock.
  if (::dlopen("liblttng-ust-fork.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr) return;
  ::dlerror();  // not for the program to find
  static constinit ForkHandlers handlers{
      .before = [] { loaded.load()->before_fork(&mask_before_fork); },
      .in_parent = [] { loaded.load()->after_fork_in_parent(&mask_before_fork); },
      .in_child = restart_in_child};
  on_fork(ForkOrder::lttng, handlers);
}

void load() {
  end_with_the_programs_last_thread();
  restore_recording_variables();
  if (!prepare_dev_shm()) return;
  loaded = open_module();
  if (loaded == nullptr) return report_unrecorded(::dlerror());
  follow_forks();
  ::on_exit([](int status, void* /*unused*/) { status_of_exit = status & 0xFF; }, nullptr);
  report_unless_recorded();
}

}  // namespace

bool load_probes() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  ::pthread_once(&once, load);
  return loaded != nullptr;
}

bool is_recorded() { return loaded != nullptr && loaded.load()->is_recorded(); }

int exit_status() { return status_of_exit; }

bool is_lttngs_descriptor(int fd) {
  if (loaded == nullptr) return false;
  // LTTng keeps none that is for reading only. Asking it may allocate its thread-local variables,
  // and a sanitizer cannot free what is allocated while it reads a file for a report.
  const int flags = ::fcntl(fd, F_GETFL);
  return flags >= 0 && (flags & O_ACCMODE) != O_RDONLY && loaded.load()->owns_descriptor(fd);
}

}  // namespace iwarp::trace
