// Text for people.
#pragma once

#include <string>
#include <string_view>

namespace iwarp::tools {

enum class Style { plain, bold, faint, good, bad };

// Adds colour only if standard output is a terminal and NO_COLOR is not set.
std::string styled(Style style, std::string_view text);

// Writes all but printable ASCII as \xNN, so that bytes from a peer or a file cannot drive the
// terminal.
std::string escaped(std::string_view bytes);

}  // namespace iwarp::tools
