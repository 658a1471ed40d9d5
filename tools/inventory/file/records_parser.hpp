// Reads osmtest's format.
#pragma once

#include "tools/inventory/file/values.hpp"
#include "tools/inventory/records/ordering.hpp"

namespace iwarp::tools::inventory {

// Whether a file in this format can begin with this line, comments aside.
bool begins_records(std::string_view line);

// Throws BadLine.
class RecordsParser {
 public:
  explicit RecordsParser(Inventory& inventory) : inventory_{inventory} {}

  void take_line(std::string_view line, std::uint32_t number);
  void finish() const;

 private:
  void begin_record(std::string_view word);
  void end_record();
  void take_key(std::string_view key, Words& words);
  void take_name(Words& words);
  [[noreturn]] void refuse_key(std::string_view key) const;
  void refuse_second_item(std::string_view word) const;
  void refuse_duplicates() const;
  void refuse_equal_adapters() const;
  void refuse_equal(Kind kind, std::string_view identity, const std::vector<Keyed>& keyed) const;

  Inventory& inventory_;
  std::uint32_t line_ = 0;
  std::size_t count_ = 0;
  // The record that is being read.
  std::optional<Kind> open_;
  Record record_;
  std::string name_;
};

}  // namespace iwarp::tools::inventory
