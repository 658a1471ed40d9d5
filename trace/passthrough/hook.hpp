// Standing in for a function that rdma-core's inline verbs reach through a pointer.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <utility>

namespace iwarp::trace::passthrough {

// `wrapper` takes the driver's function, followed by that function's arguments.
//
// A stand-in must find the driver's function with no lock and no search, on every poll. So there is
// one stand-in for each distinct function, of which a process has few however many queues it has.
template <auto wrapper>
class Hook;

template <typename Result, typename... Arguments,
          Result (*wrapper)(Result (*)(Arguments...), Arguments...)>
class Hook<wrapper> {
 public:
  using Function = Result (*)(Arguments...);

  // Leaves a null pointer as it is, and any other once the stand-ins have run out.
  static void install(Function& pointer) {
    static constexpr auto kTrampolines = trampolines(std::make_index_sequence<kSlots>{});
    for (std::size_t slot = 0; slot < kSlots && pointer != nullptr; ++slot) {
      if (pointer == kTrampolines[slot]) return;
      Function original = nullptr;
      if (originals_[slot].compare_exchange_strong(original, pointer) || original == pointer) {
        pointer = kTrampolines[slot];
        return;
      }
    }
  }

 private:
  static constexpr std::size_t kSlots = 16;

  template <std::size_t slot>
  static Result trampoline(Arguments... arguments) {
    return wrapper(originals_[slot].load(std::memory_order_relaxed), arguments...);
  }

  template <std::size_t... slots>
  static constexpr std::array<Function, kSlots> trampolines(std::index_sequence<slots...>) {
    return {trampoline<slots>...};
  }

  static inline std::array<std::atomic<Function>, kSlots> originals_{};
};

}  // namespace iwarp::trace::passthrough
