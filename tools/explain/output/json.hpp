// The report for scripts. The keys are a promise: add, never change.
#pragma once

#include <iosfwd>
#include <string>

#include "tools/explain/output/listing.hpp"

namespace iwarp::tools {

// One document, with a line for each connection.
void write_json(std::ostream& out, const Listing& listing);

// One element of its "connections", as a line.
std::string entry_as_json(const Entry& entry);

}  // namespace iwarp::tools
