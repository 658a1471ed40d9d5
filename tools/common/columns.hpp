// Lines up cells.
#pragma once

#include <string>
#include <vector>

#include "tools/common/terminal.hpp"

namespace iwarp::tools {

struct Cell {
  std::string text;
  Style style = Style::plain;
};
using Row = std::vector<Cell>;

// The last cell of a row runs on, and does not widen its column. Empty columns take no room.
std::string in_columns(const std::vector<Row>& rows);

}  // namespace iwarp::tools
