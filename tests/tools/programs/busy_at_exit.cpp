// Exits while other threads are in tracepoints.
#include <latch>
#include <thread>

#include "trace/rdma_events.hpp"

int main() {
  constexpr int kThreads = 3;
  static std::latch started{kThreads};
  for (int thread = 0; thread < kThreads; ++thread) {
    std::thread{[] {
      started.count_down();
      for (;;) iwarp::trace::message_counts({.node = 1}, {});
    }}.detach();
  }
  started.wait();
}
