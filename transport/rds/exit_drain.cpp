#include "transport/rds/exit_drain.hpp"

#include <cstdlib>
#include <mutex>
#include <vector>

#include "trace/probes/fork.hpp"
#include "transport/system/back_off.hpp"
#include "transport/system/signals_blocked.hpp"

namespace iwarp::rds {
namespace {

constexpr std::chrono::seconds kLongestSilence{2};

// Until exit() it is taken with signals blocked, since a handler may call that.
std::mutex open_nodes_mutex;

std::vector<ExitDrain*>& open_nodes() {
  static auto* const never_destroyed = new std::vector<ExitDrain*>;
  return *never_destroyed;
}

}  // namespace

ExitDrain::ExitDrain(const Doorbell& thread_doorbell) : thread_doorbell_{thread_doorbell} {
  const SignalsBlocked blocked;
  static std::once_flag once;
  std::call_once(once, [] {
    std::atexit(drain_all);
    static constinit trace::ForkHandlers handlers{
        .before = [] { open_nodes_mutex.lock(); },
        .in_parent = [] { open_nodes_mutex.unlock(); },
        .in_child =
            [] {
              open_nodes().clear();  // their threads stay in the parent
              open_nodes_mutex.unlock();
            }};
    trace::on_fork(trace::ForkOrder::rds, handlers);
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
  if (state_.compare_exchange_strong(idle, State::wanted)) thread_doorbell_.ring();
}

void ExitDrain::await() {
  const auto is_silent = [this] { return is_wanted() && !has_had_heartbeat_.exchange(false); };
  while (is_wanted() && back_off_while(is_silent, kLongestSilence)) {
  }
}

}  // namespace iwarp::rds
