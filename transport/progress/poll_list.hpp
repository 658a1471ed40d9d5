// What an engine looks at over and over, since no descriptor tells of its changes.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "transport/progress/progress.hpp"
#include "transport/system/mutex.hpp"

namespace iwarp::progress {

class PollList {
 public:
  bool is_empty() const { return size_.load(std::memory_order_relaxed) == 0; }
  // Safe under any lock. False if the list is full.
  bool add(std::shared_ptr<Pollable> pollable);

  // These do nothing while another thread is in one. poll() is true if it found work.
  bool poll();
  // Drops those that have had no work since the last call.
  void drop_idle();
  // This one waits its turn.
  void drop_all();

 private:
  struct Entry {
    std::shared_ptr<Pollable> pollable;
    bool has_had_work = true;
  };
  void take_added();
  void drop_if_idle();

  Mutex mutex_;  // held while a pollable runs
  std::vector<Entry> entries_;
  Mutex added_mutex_;
  std::vector<Entry> added_;
  std::atomic<bool> has_added_{false};
  std::atomic<std::size_t> size_{0};  // of both
};

}  // namespace iwarp::progress
