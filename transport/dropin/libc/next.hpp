// The definition of a function of the C library that the program would have had without us.
#pragma once

#include <dlfcn.h>

#include <algorithm>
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

// Deduction drops the attributes of the declaration, which a template argument cannot have.
template <typename Function>
constexpr Next<Function> next_like(Function* /*declared*/, const char* name) {
  return Next<Function>{name};
}

template <std::size_t size>
struct FunctionName {
  constexpr FunctionName(const char (&name)[size]) { std::copy_n(name, size, text); }
  char text[size]{};
};

// One that is looked up as the library is loaded, or at its first call if that comes sooner.
template <auto* function, FunctionName name>
class FoundAtStart {
 public:
  static auto* get() {
    static_cast<void>(&is_found);
    return next.get();
  }

 private:
  static inline constinit auto next = next_like(function, name.text);
  static inline const bool is_found = next.get() != nullptr;
};

}  // namespace iwarp::dropin

#define IWARP_NEXT(function) ::iwarp::dropin::FoundAtStart<&::function, #function>::get()
