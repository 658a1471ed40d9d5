// iwarp states: the transition table, read from the code.
#pragma once

#include <string>

namespace iwarp::tools {

// Every row, and for each state the inputs that it ignores or refuses.
std::string states_as_text();

// A Graphviz diagram.
std::string states_as_dot();

}  // namespace iwarp::tools
