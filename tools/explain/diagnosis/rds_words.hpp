// RDS events in words, without a full stop. A name from a later release is shown as it is.
#pragma once

#include <string>

#include "tools/explain/evidence/rds.hpp"

namespace iwarp::tools {

// What the node saw, as a clause.
std::string words_for(const RdsEvent::Down& down);

// Sentences about the node.
std::string words_for(const RdsEvent::Reject& reject);
std::string words_for(const RdsEvent::Clamp& clamp);
std::string words_for(const RdsEvent::DeviceEvent& event);
std::string words_for(const RdsEvent::ListenFailure& failure);
std::string words_for(const RdsEvent::Congestion& congestion);

}  // namespace iwarp::tools
