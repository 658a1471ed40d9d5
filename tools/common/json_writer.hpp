// Writes JSON as it goes, without building a tree.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace iwarp::tools {

// The text is ASCII and has no '<', so it is also safe on a terminal and in a <script> element.
// Bytes that are not UTF-8 become U+FFFD.
class JsonWriter {
 public:
  // `fill` writes the members or the elements.
  void object(std::invocable auto fill) { enclose('{', fill, '}'); }
  void array(std::invocable auto fill) { enclose('[', fill, ']'); }

  // Followed by one value. The name is not escaped.
  JsonWriter& key(std::string_view name);
  // For a name that comes from the input.
  JsonWriter& escaped_key(std::string_view name);

  void value(std::nullptr_t) { literal("null"); }
  void value(std::same_as<bool> auto truth) { literal(truth ? "true" : "false"); }
  template <std::integral Number>
    requires(!std::same_as<Number, bool>)
  void value(Number number) {
    const fmt::format_int digits{number};
    literal({digits.data(), digits.size()});
  }
  // Infinity and NaN, which JSON lacks, become null.
  void value(std::floating_point auto number) {
    literal(std::isfinite(number) ? fmt::to_string(number) : "null");
  }
  void value(std::string_view text);
  template <typename Value>
  void value(const std::optional<Value>& maybe) {
    maybe ? value(*maybe) : value(nullptr);
  }
  template <typename Value>
  void value(const std::vector<Value>& values) {
    array([&] {
      for (const Value& element : values) value(element);
    });
  }
  // `fill` writes the members of the value, if there is one.
  template <typename Value>
  void object_or_null(const std::optional<Value>& maybe, std::invocable<const Value&> auto fill) {
    maybe ? object([&] { fill(*maybe); }) : value(nullptr);
  }
  // An array with an object for each element, on a line of its own. `fill` writes its members.
  void objects(const auto& elements, auto fill) {
    array([&] {
      for (const auto& element : elements) {
        break_line();
        object([&] { fill(element); });
      }
    });
  }
  void values(const auto&... elements) { (value(elements), ...); }

  // The next element starts on a line of its own.
  void break_line();

  // Hands over what has been written so far.
  std::string take();
  std::size_t size() const { return text_.size(); }

 private:
  void separate();
  void literal(std::string_view text);
  void enclose(char open, auto fill, char close) {
    separate();
    text_.push_back(open);
    fill();
    text_.push_back(close);
    after_value_ = true;
  }

  fmt::memory_buffer text_;
  bool after_value_ = false;
};

// For a value that is null unless the condition holds.
template <typename Value>
std::optional<Value> only_if(bool condition, Value value) {
  return condition ? std::optional{std::move(value)} : std::nullopt;
}

}  // namespace iwarp::tools
