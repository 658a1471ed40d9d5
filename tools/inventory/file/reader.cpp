#include "tools/inventory/file/reader.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <functional>

#include "tools/common/terminal.hpp"
#include "tools/inventory/file/format.hpp"
#include "tools/inventory/file/lines.hpp"
#include "tools/inventory/file/listing.hpp"
#include "tools/inventory/file/other_kinds.hpp"
#include "tools/inventory/file/records_parser.hpp"
#include "tools/inventory/records/spelling.hpp"
#include "transport/system/descriptor.hpp"
#include "transport/system/owned.hpp"

namespace iwarp::tools::inventory {
namespace {

// Hands the lines to the parser of the first format that one of them begins.
class Reader {
 public:
  explicit Reader(const std::string& source) : inventory_{.source = escaped(source)} {}

  // `next` gives the next piece of the file, and an empty one at its end.
  Inventory read(const std::function<std::string_view()>& next) && {
    try {
      for (std::string_view piece = next(); !piece.empty(); piece = next()) lines_.feed(piece);
      lines_.finish();
      finish();
    } catch (const BadLine& error) {
      refuse_other_kind();
      throw std::runtime_error{fmt::format("{}:{}: {}", inventory_.source,
                                           error.line().value_or(lines_.number()), error.what())};
    }
    return std::move(inventory_);
  }

 private:
  struct Remembered {
    std::string text;
    std::uint32_t line;
  };

  void take_line(std::string_view line) {
    if (records_) {
      records_->take_line(line, lines_.number());
    } else if (is_diagnostic(line)) {
      if (!diagnostic_) diagnostic_ = {escaped(line.substr(0, kLongestMessage)), lines_.number()};
    } else if (!Words{line}.rest().empty()) {
      listing_ ? listing_->take_line(line, lines_.number()) : take_early_line(line);
    }
  }

  void take_early_line(std::string_view line) {
    if (begins_listing(line)) {
      listing_.emplace().take_line(line, lines_.number());
    } else if (begins_records(line)) {
      records_.emplace(inventory_);
      if (stray_) refuse_stray();
      records_->take_line(line, lines_.number());
    } else {
      if (other_kind_.empty()) other_kind_ = other_kind_of(line, lines_.number() == 1);
      const std::string_view word = Words{line}.peek();
      if (word.empty()) return;
      if (!stray_) stray_ = {cited(word), lines_.number()};
      if (++strays_ > kMostLinesAboveListing) refuse_stray();
    }
  }

  void finish() {
    if (records_) records_->finish();
    if (listing_) listing_->finish(inventory_);
    if (listing_ && diagnostic_) {
      inventory_.warnings.push_back(
          fmt::format("{}:{}: the listing may lack nodes, since ibnetdiscover said: {}",
                      inventory_.source, diagnostic_->line, diagnostic_->text));
    }
    if (!tally(inventory_).empty()) return;

    refuse_other_kind();
    if (diagnostic_) {
      throw BadLine{"there is no listing, only this error: " + diagnostic_->text,
                    diagnostic_->line};
    }
    if (stray_) refuse_stray();
    throw std::runtime_error{inventory_.source + " has no records"};
  }

  void refuse_other_kind() const {
    if (records_ || listing_ || other_kind_.empty()) return;
    throw std::runtime_error{
        fmt::format("{} is {}; expected an inventory, or the output of ibnetdiscover",
                    inventory_.source, other_kind_)};
  }

  [[noreturn]] void refuse_stray() const {
    throw BadLine{fmt::format("{} is outside any record; expected {}{}", stray_->text, kAnyOpening,
                              records_ ? "" : ", or the output of ibnetdiscover"),
                  stray_->line};
  }

  static constexpr std::size_t kLongestMessage = 200;

  Inventory inventory_;
  LineSplitter lines_{[this](std::string_view line) { take_line(line); }};
  std::optional<RecordsParser> records_;
  std::optional<ListingParser> listing_;
  std::optional<Remembered> diagnostic_;  // the first
  // Of the lines before either format began.
  std::optional<Remembered> stray_;
  std::size_t strays_ = 0;
  std::string_view other_kind_;
};

}  // namespace

Inventory read_inventory(const std::filesystem::path& path) {
  const std::string failure = "cannot read " + escaped(path.string());
  const Owned<std::FILE, std::fclose> file{std::fopen(path.c_str(), "rbe")};
  if (!file) throw_error(errno, failure);
  std::string buffer(std::size_t{1} << 16, '\0');
  return Reader{path}.read([&] {
    const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), file.get());
    if (std::ferror(file.get()) != 0) throw_error(errno, failure);
    return std::string_view{buffer.data(), size};
  });
}

Inventory parse_inventory(std::string_view bytes, const std::string& source) {
  return Reader{source}.read([&] { return std::exchange(bytes, {}); });
}

}  // namespace iwarp::tools::inventory
