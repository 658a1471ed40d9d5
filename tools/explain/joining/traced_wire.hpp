// On RoCE a trace has what the program did and was told, and a capture has the rest.
#pragma once

#include <vector>

#include "tools/explain/evidence/connection.hpp"

namespace iwarp::tools {

// A traced connection gains what the capture shows of it. The other captured ones are added, and
// all are then in the order they began.
void add_captured_wire(std::vector<Connection>& connections, std::vector<Connection> captured);

}  // namespace iwarp::tools
