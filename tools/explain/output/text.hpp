// The report for a terminal. Whatever came from the input is escaped on its way out.
#pragma once

#include <cstddef>
#include <string>

#include "tools/explain/output/listing.hpp"

namespace iwarp::tools {

// The totals, the gaps and each group of similar connections. A single connection is shown in full.
std::string listing_as_text(const Listing& listing, std::size_t width);

// Its outcome, its sentence, what to try, and its notes.
std::string verdict_as_text(const Entry& entry, std::size_t width);
// Its terms, its time in each state, and its ladder diagram.
std::string evidence_as_text(const Connection& connection, std::size_t width);

}  // namespace iwarp::tools
