// Reaching the function of rdma-core that a preloaded library stands in front of.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "trace/start.hpp"

namespace iwarp::trace {

template <typename Function>
class Underlying {
 public:
  constexpr Underlying(const char* library, const char* name, const char* version)
      : library_{library}, name_{name}, version_{version} {}

  const char* name() const { return name_; }

  template <typename... Arguments>
  auto operator()(Arguments... arguments) {
    if (function_.load(std::memory_order_acquire) == nullptr) function_ = find();
    return function_.load(std::memory_order_acquire)(arguments...);
  }

 private:
  Function* find() const {
    const int error = errno;
    void* found = ::dlvsym(RTLD_NEXT, name_, version_);
    // A plug-in's or a Python module's libraries are not among those searched. The handle is kept,
    // so that the function stays loaded.
    if (found == nullptr) {
      if (void* library = ::dlopen(library_, RTLD_LAZY)) found = ::dlvsym(library, name_, version_);
    }
    if (found == nullptr) std::abort();  // without us, the caller would not have loaded
    errno = error;
    return reinterpret_cast<Function*>(found);
  }

  const char* library_;
  const char* name_;
  const char* version_;
  std::atomic<Function*> function_{nullptr};
};

}  // namespace iwarp::trace

// Declares `underlying`, for use inside the function that stands in for `function`. A call of that
// function is a use of RDMA.
#define IWARP_UNDERLYING(library, function, version)                           \
  ::iwarp::trace::start();                                                     \
  static constinit ::iwarp::trace::Underlying<decltype(function)> underlying { \
    library, #function, version                                                \
  }
#define IWARP_UNDERLYING_CM(function) IWARP_UNDERLYING("librdmacm.so.1", function, "RDMACM_1.0")
#define IWARP_UNDERLYING_VERB(function) IWARP_UNDERLYING("libibverbs.so.1", function, "IBVERBS_1.1")
