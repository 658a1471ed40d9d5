// What `iwarp explain` finds, and the forms it prints it in.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tools/explain/connection.hpp"
#include "tools/explain/trace_reader.hpp"

namespace iwarp::tools {

struct Report {
  std::vector<Connection> connections;
  Losses losses;
  std::vector<std::string> damage;  // a sentence for each trace that could not be read to its end
};

// Throws if a path holds no trace.
Report read_report(const std::vector<std::filesystem::path>& paths);

std::string as_json(const Report& report);
// Each connection, then the totals.
std::string as_text(const Report& report);
std::string as_text(const Connection& connection);
std::string totals_as_text(const Report& report);

}  // namespace iwarp::tools
