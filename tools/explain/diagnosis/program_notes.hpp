// Notes that name no connection, such as on a verb that was refused before there was one.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "tools/explain/evidence/report.hpp"

namespace iwarp::tools {

// After diagnose(). To the software device's notes it adds those on the failed verbs and overruns
// of the `troubled` processes. Leaves out what a connection of the same process says too.
void add_program_notes(Report& report, std::vector<ProgramNote> notes,
                       std::span<const std::shared_ptr<const Process>> troubled);

bool is_cause_of_notes(std::string_view name);

}  // namespace iwarp::tools
