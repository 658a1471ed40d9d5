// Numbers in text, as std::from_chars reads them: no blanks, '+' or "0x", and whatever the locale.
// An integer's base may follow the text. A number that does not fit the type is none.
#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace iwarp {

// Removes the number from the start of the text. Leaves the text as it is if there is none.
template <typename Number>
std::optional<Number> take_number(std::string_view& text, auto... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(end - text.data());
  return value;
}

// The number must be the whole text.
template <typename Number>
std::optional<Number> parse_number(std::string_view text, auto... base) {
  const std::optional<Number> value = take_number<Number>(text, base...);
  return text.empty() ? value : std::nullopt;
}

}  // namespace iwarp
