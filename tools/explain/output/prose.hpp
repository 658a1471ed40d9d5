// Fitting text to a terminal.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tools/common/terminal.hpp"

namespace iwarp::tools {

// As a width: each sentence stays on one line, where grep finds it.
inline constexpr std::size_t kUnwrapped = std::string_view::npos;

// That of COLUMNS, or of the terminal, kept to what reads well. Otherwise kUnwrapped.
std::size_t output_width();

// Breaks at spaces, and within a word only if it is longer than a line. Yields at least one line.
std::vector<std::string_view> wrapped(std::string_view text, std::size_t width);

// The escaped text after `lead`, with its further lines indented as far.
std::string paragraph(std::string_view lead, std::string_view text, std::size_t width);

// The escaped text. Each line is coloured by itself, as pagers want it.
std::string styled_paragraph(Style style, std::string_view text, std::size_t width);

}  // namespace iwarp::tools
