#pragma once

namespace iwarp::link {

// Throws std::system_error, naming the capabilities that the segment link lacks here.
void require_segment_privileges();

}  // namespace iwarp::link
