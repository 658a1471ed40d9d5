// The definition of a function of the C library that the program would have had without us.
#pragma once

#include <dlfcn.h>

#include <atomic>

namespace iwarp::dropin {

template <typename Function>
class Next {
 public:
  constexpr explicit Next(const char* name) : name_{name} {}

  Function* get() {
    if (!is_found()) function_ = reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name_));
    return function_.load(std::memory_order_relaxed);
  }
  bool is_found() const { return function_.load(std::memory_order_relaxed) != nullptr; }

 private:
  const char* name_;
  std::atomic<Function*> function_{nullptr};
};

}  // namespace iwarp::dropin
