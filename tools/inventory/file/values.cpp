#include "tools/inventory/file/values.hpp"

#include <fmt/format.h>

#include <charconv>

#include "tools/inventory/file/lines.hpp"
#include "tools/inventory/records/spelling.hpp"

namespace iwarp::tools::inventory {
namespace {

constexpr bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
constexpr bool ends_word(char letter) { return is_blank(letter) || letter == '#'; }

// What one number on a line stands for.
struct Slot {
  std::string_view name;
  unsigned bits;
  std::span<const Word> words;  // that it takes besides numbers
};

std::string choices_for(const Slot& slot) {
  std::string text;
  for (const Word& word : slot.words) text.append(word.text) += ", ";
  return text.empty() ? "a number" : text + "or a number";
}

// As in C, but with no sign.
std::uint64_t number_in(std::string_view word, const Slot& slot) {
  const bool is_hex = same_word(word.substr(0, 2), "0x");
  const int base = is_hex ? 16 : word.starts_with('0') ? 8 : 10;
  std::uint64_t value = 0;
  const auto [end, error] =
      std::from_chars(word.begin() + (is_hex ? 2 : 0), word.end(), value, base);
  if (error == std::errc::invalid_argument || end != word.end()) {
    const bool looks_decimal = word.find_first_not_of("0123456789") == std::string_view::npos;
    throw BadLine{fmt::format("{} takes {}, not {}{}", slot.name, choices_for(slot), cited(word),
                              looks_decimal ? " (a leading 0 means octal)" : "")};
  }
  const std::uint64_t largest = ~0ULL >> (64 - slot.bits);
  if (error != std::errc{} || value > largest) {
    throw BadLine{fmt::format("{} is too large for {}, which has {} bits (at most {})", cited(word),
                              slot.name, slot.bits, in_hex(largest, slot.bits))};
  }
  return value;
}

std::uint64_t next_value(Words& words, const Slot& slot) {
  for (const Word& word : slot.words) {
    if (words.accept_whole(word.text)) return word.value;
  }
  const std::string_view word = words.next();
  if (word.empty()) throw BadLine{fmt::format("{} has no value", slot.name)};
  return number_in(word, slot);
}

}  // namespace

std::string_view Words::peek() const {
  return {rest_.begin(), std::ranges::find_if(rest_, [](char c) { return ends_word(c); })};
}

std::string_view Words::next() {
  const std::string_view word = peek();
  skip(word.size());
  return word;
}

bool Words::accept(std::string_view text) {
  if (!same_word(rest_.substr(0, text.size()), text)) return false;
  skip(text.size());
  return true;
}

bool Words::accept_whole(std::string_view text) {
  return (rest_.size() <= text.size() || ends_word(rest_[text.size()])) && accept(text);
}

std::string_view Words::rest() const { return rest_.substr(0, rest_.find_last_not_of(" \t") + 1); }

void Words::skip(std::size_t count) {
  while (count < rest_.size() && is_blank(rest_[count])) ++count;
  rest_.remove_prefix(count);
}

void read_value(Words& words, std::span<const Field> fields, Record& record) {
  unsigned bits = 0;
  for (const Field& field : fields) bits += field.bits;

  // A GID is written as a number for each part.
  if (fields.size() == 1 || bits > 64) {
    for (const Field& field : fields) {
      Slot slot{field.name, field.bits};
      if (field.decoder.notation == Notation::word) slot.words = field.decoder.words;
      record.set(field, next_value(words, slot));
    }
    return;
  }

  const std::uint64_t packed = next_value(words, {fields[0].key, bits});
  for (const Field& field : fields) {
    bits -= field.bits;
    record.set(field, packed >> bits);
  }
}

}  // namespace iwarp::tools::inventory
