// The files of page/, which CMake joins and embeds.
#pragma once

#include <string_view>

namespace iwarp::tools {

// The whole page, with "{{data}}" where its data goes.
std::string_view page_template();

}  // namespace iwarp::tools
