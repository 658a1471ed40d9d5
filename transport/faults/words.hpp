// The words of a fault's spec, read one by one. Letter case does not matter.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "transport/faults/fault.hpp"

namespace iwarp::faults {

// What does not find what it expects throws std::invalid_argument, with the place marked.
class Words {
 public:
  explicit Words(std::string_view spec) : spec_{spec} { find_word(0); }

  bool at_end() const { return word_.empty(); }
  std::string_view peek() const { return word_; }
  std::string_view take();

  // Takes the word only if it is this one.
  bool take_if(std::string_view expected);
  // Returns the index of the name. `what` is such as "a state".
  std::size_t one_of(std::span<const std::string_view> names, const char* what);
  std::uint64_t number(std::uint64_t least = 1);
  double fraction();
  // Such as 250us, 1.5ms or 2s.
  Duration duration();

  [[noreturn]] void refuse_next(const std::string& why) const { refuse(word_, why); }
  [[noreturn]] void refuse_last(const std::string& why) const { refuse(last_, why); }

 private:
  void find_word(std::size_t from);
  [[noreturn]] void refuse(std::string_view word, const std::string& why) const;

  std::string_view spec_;
  std::string_view word_;
  std::string_view last_;
};

}  // namespace iwarp::faults
