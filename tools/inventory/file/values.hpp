// The words and values on one line.
#pragma once

#include "tools/inventory/records/inventory.hpp"

namespace iwarp::tools::inventory {

// What is left of a line. It never begins with a blank.
class Words {
 public:
  explicit Words(std::string_view line) : rest_{line} { skip(0); }

  // Empty at the end of the line and at a comment.
  std::string_view peek() const;
  std::string_view next();
  // Moves past `text` if that comes next, in any letter case.
  bool accept(std::string_view text);
  // The same, but only if a word ends there.
  bool accept_whole(std::string_view text);
  // Without the blanks at its end.
  std::string_view rest() const;

 private:
  void skip(std::size_t count);

  std::string_view rest_;
};

// `fields` are one key's parts, or one field. Throws BadLine.
void read_value(Words& words, std::span<const Field> fields, Record& record);

}  // namespace iwarp::tools::inventory
