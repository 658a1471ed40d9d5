// The sample inventories, ways to edit them, and short forms of the results.
#pragma once

#include <gmock/gmock.h>

#include "tests/support/process.hpp"
#include "tools/inventory/comparison/scope.hpp"

namespace iwarp::test {

// `name` is like "osmtest/small.dat".
std::string sample_path(const std::string& name);
std::string sample(const std::string& name = "osmtest/small.dat");

// Throws if `from` is not there, so that no test passes by changing nothing.
std::string replaced(std::string text, const std::string& from, const std::string& to);
// A record, from lines that are separated by semicolons.
std::string record(const std::string& kind, std::string lines);
// Adds lines to the end of that port's record, where they override the earlier ones.
std::string with_port(std::string text, int lid, int port, const std::string& lines);
std::string without_records(const std::string& text, const std::string& kind,
                            const std::string& containing = "");
// Gives each of two LIDs the other's place, in every key that holds a LID.
std::string with_lids_swapped(const std::string& text, int one, int other);

// Why the reader refuses it as x.dat. Empty if it does not.
std::string refusal_of(const std::string& text);

// A line for each entry of the JSON: "changed port 3/1 link_width_active 4X>1X", "added node 4".
Arguments differences_in(const std::string& json);
Arguments differences(const std::string& expected, const std::string& actual,
                      const tools::inventory::Scope& scope = tools::inventory::Scope{});
// The text of the same, as old.dat and new.dat.
std::string report_on(const std::string& expected, const std::string& actual,
                      const tools::inventory::Scope& scope = tools::inventory::Scope{});

// What sets small-changed.dat apart from small.dat.
Arguments known_changes();

}  // namespace iwarp::test
