// The RDS nodes of a listing, for each kind of output.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "tools/common/json_writer.hpp"
#include "tools/explain/output/listing.hpp"

namespace iwarp::tools {

// What the terminal and the HTML page both say about a node, or about one of its peers. None of it
// is escaped yet.
struct RdsSection {
  struct Line {
    std::string text;
    std::vector<std::size_t> connections;  // that it is about; the first few
    std::size_t more_connections = 0;
  };

  std::string title;
  std::vector<Line> lines;
};

std::vector<RdsSection> rds_sections(const Listing& listing);

std::string rds_as_text(const Listing& listing, std::size_t width);
void write_rds(JsonWriter& json, const Listing& listing);

}  // namespace iwarp::tools
