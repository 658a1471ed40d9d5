// Exits while other threads are in tracepoints.
#include <latch>
#include <thread>

#include "trace/rdma_events.hpp"
#include "trace/start.hpp"

int main() {
  iwarp::trace::start();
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
