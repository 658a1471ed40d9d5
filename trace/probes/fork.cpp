#include "trace/probes/fork.hpp"

#include <pthread.h>

#include <array>
#include <atomic>

namespace iwarp::trace {
namespace {

constexpr int kFirstAtLoad = static_cast<int>(ForkOrder::address_space);
constexpr int kOrders = static_cast<int>(ForkOrder::no_locks) + 1;

constinit std::array<std::atomic<const ForkHandlers*>, kOrders> newest_handlers{};
// Those that are added during a fork() take no part in it. The usual model could call malloc().
[[gnu::tls_model("initial-exec")]] constinit thread_local std::array<const ForkHandlers*, kOrders>
    handlers_of_this_fork{};

void run_handlers(int order, void (*ForkHandlers::*step)()) {
  for (const ForkHandlers* each = handlers_of_this_fork[order]; each != nullptr;
       each = each->next) {
    if (each->*step != nullptr) (each->*step)();
  }
}

template <int first, int end>
void register_orders() {
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  static constexpr auto kBefore = [] {
    for (int order = first; order < end; ++order) {
      handlers_of_this_fork[order] = newest_handlers[order];
      run_handlers(order, &ForkHandlers::before);
    }
  };
  static constexpr auto kInParent = [] {
    for (int order = end - 1; order >= first; --order)
      run_handlers(order, &ForkHandlers::in_parent);
  };
  static constexpr auto kInChild = [] {
    for (int order = end - 1; order >= first; --order) run_handlers(order, &ForkHandlers::in_child);
  };
  ::pthread_once(&once, [] { ::pthread_atfork(kBefore, kInParent, kInChild); });
}

}  // namespace

void on_fork(ForkOrder order, ForkHandlers& handlers) {
  const int index = static_cast<int>(order);
  index < kFirstAtLoad ? register_orders<0, kFirstAtLoad>()
                       : register_orders<kFirstAtLoad, kOrders>();
  while (!newest_handlers[index].compare_exchange_weak(handlers.next, &handlers)) {
  }
}

}  // namespace iwarp::trace
