// iwarp explain: what became of each connection in a trace.
#pragma once

#include <filesystem>
#include <vector>

namespace iwarp::tools {

struct ExplainRequest {
  std::vector<std::filesystem::path> paths;
  bool json = false;
};

int explain(const ExplainRequest& request);

}  // namespace iwarp::tools
