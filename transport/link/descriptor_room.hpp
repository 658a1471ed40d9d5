// Sharing the process's descriptors with the program.
#pragma once

#include <cstddef>

#include "transport/system/descriptor_room.hpp"

namespace iwarp::link {

// How many descriptors the process can come to have open.
std::size_t descriptor_limit();

}  // namespace iwarp::link
