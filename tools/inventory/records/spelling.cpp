#include "tools/inventory/records/spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <utility>

#include "tools/common/terminal.hpp"
#include "tools/common/words.hpp"

namespace iwarp::tools::inventory {
namespace {

constexpr std::size_t kLongestCitation = 40;

// Levenshtein's.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (lowered(letter) == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::span<const Field> find_fields(Kind kind, std::string_view name) {
  const std::span<const Field> fields = kFieldsOf[kind];
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (same_word(fields[i].key, name)) return first_key(fields.subspan(i));
    if (same_word(fields[i].name, name)) return fields.subspan(i, 1);
  }
  return {};
}

std::string_view nearest_name(std::span<const Field> fields, std::string_view name) {
  std::string_view nearest;
  std::size_t least = SIZE_MAX;
  const auto consider = [&](std::string_view spelling, std::string_view meant) {
    const std::size_t distance = edit_distance(name.substr(0, kLongestCitation), spelling);
    if (distance >= least) return;
    least = distance;
    nearest = meant;
  };
  for (const Field& field : fields) {
    consider(field.key, field.key);
    consider(field.name, field.name);
  }
  // A part without its key.
  for (const Field& field : fields) {
    if (same_word(field.part(), name)) consider(field.part(), field.name);
  }
  return nearest;
}

std::string cited(std::string_view text) {
  return fmt::format("\"{}{}\"", escaped(text.substr(0, kLongestCitation)),
                     text.size() > kLongestCitation ? "..." : "");
}

std::string in_hex(std::uint64_t value, unsigned bits) {
  return bits == 64 ? fmt::format("0x{:016x}", value) : fmt::format("0x{:X}", value);
}

std::string flag_words(const Decoder& decoder, std::uint64_t value) {
  std::vector<std::string> words;
  for (const Word& word : decoder.words) {
    if ((value & word.value) != 0) words.emplace_back(word.text);
    value &= ~word.value;
  }
  if (value != 0) words.push_back(fmt::format("0x{:X}", value));
  return words.empty() ? "none" : fmt::to_string(fmt::join(words, "|"));
}

std::string decoded(const Field& field, std::uint64_t value) {
  const Decoder& decoder = field.decoder;
  if (decoder.notation == Notation::decimal) return std::to_string(value);
  if (decoder.notation == Notation::flags) return flag_words(decoder, value);
  if (decoder.notation == Notation::word) {
    const auto word = std::ranges::find(decoder.words, value, &Word::value);
    if (word != decoder.words.end()) return std::string{word->text};
  }
  return in_hex(value, field.bits);
}

std::string tally(const PerKind<std::size_t>& counts) {
  std::vector<std::string> mpa_parameters;
  for (const Kind kind : {Kind::node, Kind::port, Kind::link, Kind::path}) {
    if (counts[kind] > 0) mpa_parameters.push_back(counted(counts[kind], name_of(kind)));
  }
  return fmt::to_string(fmt::join(mpa_parameters, ", "));
}

std::string tally(const Inventory& inventory) {
  PerKind<std::size_t> counts;
  for (const Kind kind : kKinds) counts[kind] = inventory.records[kind].size();
  return tally(counts);
}

}  // namespace iwarp::tools::inventory
