// Notes that name no connection, such as on a verb that was refused before there was one.
#pragma once

#include <vector>

#include "tools/explain/evidence/report.hpp"

namespace iwarp::tools {

// Leaves out the harmless ones that a connection of the same process has too.
void add_program_notes(Report& report, std::vector<ProgramNote> notes);

}  // namespace iwarp::tools
