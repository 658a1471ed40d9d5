// The transition table as plain data, for tools and tests that do not want Boost.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "cm/states.hpp"

namespace iwarp::cm {

struct RowInfo {
  State from;
  Input input;
  State to;                 // equals `from` in a row that stays, and keeps its deadline
  std::string_view guard;   // empty if there is none
  std::string_view action;  // empty if there is none
};

// In the order they are tried.
std::span<const RowInfo> table_rows();

enum class Disposition : std::uint8_t {
  taken,    // a row ran
  ignored,  // harmless here, such as a duplicate
  refused,  // a mistake of whoever sent it
};

// What happens to an input when no row takes it. Empty if the table does not say.
std::optional<Disposition> disposition_without_row(State state, Input input);

}  // namespace iwarp::cm
