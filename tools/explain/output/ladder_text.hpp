// The ladder diagram in ASCII.
#pragma once

#include <cstddef>
#include <string>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

// The initiator on the left and the responder on the right.
std::string ladder_as_text(const Connection& connection, std::size_t width);

}  // namespace iwarp::tools
