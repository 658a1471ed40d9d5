// Inventories and comparisons, for people and for scripts.
#pragma once

#include <cstdio>

#include "tools/inventory/comparison/comparison.hpp"
#include "tools/inventory/comparison/slow_links.hpp"

namespace iwarp::tools::inventory {

// A line for each port, then the slow links.
std::string as_table(const Inventory& inventory);

// A line for each difference, with its consequences folded under it.
std::string as_findings(const Comparison& comparison);
// The verdict, and what was not checked.
std::string as_summary(const Comparison& comparison, bool is_complete);

// A line for each slow link, and one for those that have the same limit.
std::string as_slow_links(const Directory& directory, const LinkCheck& check);
std::string as_summary(const Directory& directory, const LinkCheck& check, bool is_complete);

// Written as it is made, since a million paths make a lot of it.
void print_json(const Inventory& inventory, std::FILE* out);
// `gaps` are what kept a survey from being complete.
void print_json(const Comparison& comparison, const std::vector<std::string>& gaps, std::FILE* out);
void print_json(const Directory& directory, const LinkCheck& check,
                const std::vector<std::string>& gaps, std::FILE* out);

}  // namespace iwarp::tools::inventory
