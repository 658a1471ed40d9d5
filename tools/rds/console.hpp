// Ctrl-C, and results that show at once.
#pragma once

#include <string>

namespace iwarp::tools::rds {

// From now on the first SIGINT or SIGTERM only asks to stop.
void catch_interruption();
bool is_interrupted();

// To standard output. Throws if that fails.
void print_now(const std::string& text);

}  // namespace iwarp::tools::rds
