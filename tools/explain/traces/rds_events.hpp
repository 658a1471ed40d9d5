// Reads the events of the provider iwarp_rds.
#pragma once

#include <memory>
#include <optional>

#include "tools/explain/evidence/rds.hpp"
#include "tools/explain/traces/event.hpp"

namespace iwarp::tools {

// Nothing for an event of another provider, or one that only repeats what others say.
std::optional<RdsEvent> read_rds_event(const Event& event, std::shared_ptr<const Process> process);

}  // namespace iwarp::tools
