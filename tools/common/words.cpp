#include "tools/common/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <cstring>

#include "trace/format.hpp"

namespace iwarp::tools {

std::string capitalised(std::string text) {
  if (text.empty()) return text;
  text.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(text.front())));
  return text;
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string duration_text(std::chrono::nanoseconds duration) {
  double value = std::chrono::duration<double, std::micro>{duration}.count();
  if (std::abs(value) < 999.5) return fmt::format("{:.0f} us", value);
  value /= 1000;
  const bool in_seconds = std::abs(value) >= 999.5;
  if (in_seconds) value /= 1000;
  const int decimals = int{std::abs(value) < 9.995} + int{std::abs(value) < 99.95};
  return fmt::format("{:.{}f} {}", value, decimals, in_seconds ? "s" : "ms");
}

std::string error_text(int error) {
  const int positive = error < 0 && error != INT32_MIN ? -error : error;
  const char* name = strerrorname_np(positive);
  if (name == nullptr) return fmt::format("error {}", error);
  return fmt::format("{} ({})", name, strerrordesc_np(positive));
}

std::string quoted(Bytes bytes) {
  constexpr std::size_t shown_at_most = 32;
  const Bytes shown = bytes.first(std::min(bytes.size(), shown_at_most));
  const char* more = shown.size() < bytes.size() ? "..." : "";
  std::string text;
  for (const std::byte& byte : shown) {
    const auto letter = static_cast<char>(byte);
    const bool ends_a_string = letter == '\0' && !text.empty() && &byte == &bytes.back();
    if (letter == '\r' || letter == '\n') {
      text += letter == '\r' ? "\\r" : "\\n";
    } else if (letter >= ' ' && letter <= '~') {
      text += letter;
    } else if (ends_a_string) {
      text += "\\0";
    } else {
      return fmt::format("0x{}{}", trace::print_hex(shown), more);
    }
  }
  return fmt::format("\"{}\"{}", text, more);
}

std::string numbers_of(wire::Violation violation) {
  return fmt::format("{}/{}/{}", violation.layer, violation.type, violation.code);
}

}  // namespace iwarp::tools
