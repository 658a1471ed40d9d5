// The first few of many names.
#pragma once

#include <fmt/format.h>

#include <concepts>
#include <string>

namespace iwarp::tools::inventory {

class NameList {
 public:
  void add(std::invocable auto name) {
    if (++count_ <= kMostNamed) text_ += (count_ > 1 ? ", " : "") + name();
  }
  bool empty() const { return count_ == 0; }
  std::string text() const {
    return count_ <= kMostNamed ? text_ : fmt::format("{} and {} more", text_, count_ - kMostNamed);
  }

 private:
  static constexpr std::size_t kMostNamed = 3;
  std::string text_;
  std::size_t count_ = 0;
};

}  // namespace iwarp::tools::inventory
