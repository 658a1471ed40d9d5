// Sharing the process's descriptors with the program.
#pragma once

#include <cstddef>

#include "transport/system/descriptor.hpp"

namespace iwarp::link {

// A connection on an adapter takes no descriptor, so programs do not expect to need one for each.
// Once half of the usual 1024 are in use, ours move above them, and leave the numbers that select()
// can take to the program. The soft limit is raised for that.
Descriptor out_of_the_way(Descriptor fd);

// How many descriptors the process can come to have open.
std::size_t descriptor_limit();

}  // namespace iwarp::link
