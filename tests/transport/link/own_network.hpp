// With own_network.cpp, a test program runs in a user and network namespace of its own.
#pragma once

#include <string>

namespace iwarp::test {

// Commands of ip(8), one to a line. Throws if one fails.
void ip(const std::string& commands);

}  // namespace iwarp::test
