// A flag that an event loop can wait for. Any thread may use it; its lock is taken last.
#pragma once

#include <mutex>

#include "transport/system/descriptor.hpp"
#include "transport/system/fork.hpp"

namespace iwarp::api {

class ReadyDescriptor {
 public:
  // Readable while the flag is set. Until the first call there is no descriptor and no system call.
  int get();
  void set(bool is_ready);
  void close();

 private:
  std::mutex mutex_;
  Descriptor fd_;
  unsigned made_in_ = fork_generation();
  unsigned generation_ = 0;  // of the process that opened it
  bool is_ready_ = false;
};

}  // namespace iwarp::api
