// An inventory or a listing, or two with a form feed between them, through reading, writing,
// comparing and every output.

#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "tests/fuzz/property.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/fuzz/text.hpp"
#include "tools/inventory/file/lines.hpp"
#include "tools/inventory/file/reader.hpp"
#include "tools/inventory/file/writer.hpp"
#include "tools/inventory/output/output.hpp"

namespace iwarp::fuzz {
namespace {

namespace inventory = tools::inventory;
using inventory::Inventory;

// Nothing if they are refused.
std::optional<std::vector<std::string>> lines_of(std::string_view text, std::size_t piece_size) {
  std::vector<std::string> lines;
  inventory::LineSplitter splitter{[&lines](std::string_view line) { lines.emplace_back(line); }};
  try {
    for (std::size_t at = 0; at < text.size(); at += piece_size) {
      splitter.feed(text.substr(at, piece_size));
    }
    splitter.finish();
  } catch (const inventory::BadLine&) {
    return std::nullopt;
  }
  return lines;
}

template <typename... Arguments>
bool prints_valid_json(const Arguments&... arguments) {
  char* text = nullptr;
  std::size_t size = 0;
  std::FILE* out = ::open_memstream(&text, &size);
  inventory::print_json(arguments..., out);
  std::fclose(out);
  const bool is_valid = nlohmann::json::accept(std::string_view{text, size});
  std::free(text);
  return is_valid;
}

bool has_same_records(const Inventory& one, const Inventory& other) {
  const auto is_same = [](const inventory::Record& a, const inventory::Record& b) {
    return a.given == b.given && a.bytes == b.bytes;
  };
  return std::ranges::all_of(inventory::kKinds, [&](inventory::Kind kind) {
    return std::ranges::equal(one.records[kind], other.records[kind], is_same);
  });
}

std::optional<Inventory> read_and_check(std::string_view text) {
  // The longest byte-order mark has three bytes.
  require(lines_of(text, 3 + text.size() % 97) == lines_of(text, text.size() + 1),
          "lines are the same however the file is read");
  std::optional<Inventory> read;
  try {
    read = inventory::parse_inventory(text, "FILE");
  } catch (const std::runtime_error& error) {
    const std::string_view message = error.what();
    require(message.starts_with("FILE") && is_printable(message), "a refusal names the file");
    return std::nullopt;
  }
  require(has_same_records(inventory::parse_inventory(as_file(*read), "COPY"), *read),
          "an inventory that is written is read back as it was");
  require(inventory::Comparison{*read, *read, inventory::Scope{{}, true}}.differences().empty(),
          "an inventory does not differ from itself");
  require(is_printable(as_table(*read)), "the table is safe for a terminal");
  require(prints_valid_json(*read), "an inventory's JSON is valid");
  require(std::ranges::all_of(read->warnings, is_printable), "warnings are safe for a terminal");
  return read;
}

}  // namespace

void fuzz_inventory(Bytes input) {
  const std::string_view text = as_text(input);
  const std::size_t break_at = text.find('\f');
  const std::optional<Inventory> expected = read_and_check(text.substr(0, break_at));
  if (!expected || break_at == std::string_view::npos) return;
  const std::optional<Inventory> actual = read_and_check(text.substr(break_at + 1));
  const auto both_cover = [&](inventory::Kind kind) {
    return expected->covers[kind] && actual->covers[kind];
  };
  if (!actual || std::ranges::none_of(inventory::kKinds, both_cover)) return;

  const inventory::Comparison comparison{*expected, *actual, inventory::Scope{}};
  const std::string findings = as_findings(comparison);
  require(findings.empty() == comparison.differences().empty(), "every difference is shown");
  require(is_printable(findings + as_summary(comparison, true)),
          "the findings are safe for a terminal");
  require(prints_valid_json(comparison, std::vector<std::string>{}),
          "a comparison's JSON is valid");
}

}  // namespace iwarp::fuzz
