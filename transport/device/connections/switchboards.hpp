// The process's switchboards for the segment link, which the progress engine serves.
#pragma once

#include <memory>

#include "transport/link/segment/switchboard.hpp"

namespace iwarp::device {

// Its raw socket is open only while somebody holds the result. Throws std::system_error.
std::shared_ptr<link::Switchboard> switchboard_for(Address::Family family);

}  // namespace iwarp::device
