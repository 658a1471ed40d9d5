// The definition of a function that the program would have had without a library of ours.
#pragma once

#include <dlfcn.h>

#include <atomic>
#include <cerrno>

namespace iwarp::trace {

template <typename Function>
class Next {
 public:
  constexpr explicit Next(const char* name) : name_{name} {}
  // For one that is not in the C library.
  constexpr Next(const char* name, const char* version, const char* library)
      : name_{name}, version_{version}, library_{library} {}

  const char* name() const { return name_; }
  bool is_found() const { return function_.load(std::memory_order_acquire) != nullptr; }

  // Null if there is none. The first call is not safe in a signal handler.
  Function* get() {
    if (!is_found()) function_ = reinterpret_cast<Function*>(find());
    return function_.load(std::memory_order_acquire);
  }

  template <typename... Arguments>
  auto operator()(Arguments... arguments) {
    return get()(arguments...);
  }

 private:
  void* find() const {
    if (version_ == nullptr) return ::dlsym(RTLD_NEXT, name_);
    const int error = errno;
    void* found = ::dlvsym(RTLD_NEXT, name_, version_);
    // A plug-in's or a Python module's libraries are not among those searched. The handle is kept,
    // so that the function stays loaded.
    if (found == nullptr) {
      if (void* library = ::dlopen(library_, RTLD_LAZY)) found = ::dlvsym(library, name_, version_);
    }
    errno = error;
    return found;
  }

  const char* name_;
  const char* version_ = nullptr;
  const char* library_ = nullptr;
  std::atomic<Function*> function_{nullptr};
};

}  // namespace iwarp::trace
