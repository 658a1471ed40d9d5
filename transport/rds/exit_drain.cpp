#include "transport/rds/exit_drain.hpp"

#include <pthread.h>

#include <cstdlib>
#include <mutex>
#include <thread>
#include <vector>

#include "transport/system/signals_blocked.hpp"

namespace iwarp::rds {
namespace {

// Counted rather than timed, so that it does not run out while the process is stopped.
constexpr int kLooksWithoutLife = 2000;
constexpr std::chrono::milliseconds kBetweenLooks{1};

// Until exit() it is taken with signals blocked, since a handler may call that.
std::mutex open_nodes_mutex;

std::vector<ExitDrain*>& open_nodes() {
  static auto* const never_destroyed = new std::vector<ExitDrain*>;
  return *never_destroyed;
}

}  // namespace

ExitDrain::ExitDrain(const Bell& thread_bell) : thread_bell_{thread_bell} {
  const SignalsBlocked blocked;
  static std::once_flag once;
  std::call_once(once, [] {
    std::atexit(drain_all);
    const auto in_child = [] {
      open_nodes().clear();  // their threads stay in the parent
      open_nodes_mutex.unlock();
    };
    ::pthread_atfork([] { open_nodes_mutex.lock(); }, [] { open_nodes_mutex.unlock(); }, in_child);
  });
  const std::scoped_lock lock{open_nodes_mutex};
  open_nodes().push_back(this);
}

ExitDrain::~ExitDrain() {
  const SignalsBlocked blocked;
  const std::scoped_lock lock{open_nodes_mutex};
  std::erase(open_nodes(), this);
}

void ExitDrain::drain_all() {
  const std::scoped_lock lock{open_nodes_mutex};
  for (ExitDrain* node : open_nodes()) node->request();
  for (ExitDrain* node : open_nodes()) node->await();
}

void ExitDrain::request() {
  State idle = State::idle;
  if (state_.compare_exchange_strong(idle, State::wanted)) thread_bell_.ring();
}

void ExitDrain::await() {
  for (int looks = 0; is_wanted() && looks < kLooksWithoutLife; ++looks) {
    if (has_shown_life_.exchange(false)) looks = 0;
    std::this_thread::sleep_for(kBetweenLooks);
  }
}

}  // namespace iwarp::rds
