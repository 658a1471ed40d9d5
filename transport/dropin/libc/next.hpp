// Reaching the functions of the C library that are interposed.
#pragma once

#include <algorithm>

#include "trace/next_symbol.hpp"

namespace iwarp::dropin {

using trace::Next;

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
