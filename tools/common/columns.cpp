#include "tools/common/columns.hpp"

#include <algorithm>

namespace iwarp::tools {

std::string in_columns(const std::vector<Row>& rows) {
  constexpr std::size_t gap = 2;
  // A longer cell shifts the rest of its own row only.
  constexpr std::size_t widest = 48;

  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {
      const std::size_t size = row[i].text.size();
      if (size > 0 && size <= widest) widths[i] = std::max(widths[i], size + gap);
    }
  }

  std::string text;
  for (const Row& row : rows) {
    std::size_t owed = 0;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::size_t size = row[i].text.size();
      if (size == 0) {
        owed += widths[i];
        continue;
      }
      text.append(owed, ' ').append(styled(row[i].style, row[i].text));
      owed = std::max(widths[i], size + gap) - size;
    }
    text += '\n';
  }
  return text;
}

}  // namespace iwarp::tools
