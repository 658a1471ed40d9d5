// iwarp explain: what became of each connection in traces and captures, and why.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace iwarp::tools {

// The options as they were typed.
struct ExplainRequest {
  std::vector<std::filesystem::path> paths;
  std::optional<std::string> follow;
  bool json = false;
  std::optional<std::string> html;
  std::optional<std::string> connection;
  std::optional<std::string> address;
  std::optional<std::string> port;
  std::vector<std::string> outcomes;  // each may be a list with commas
  std::vector<std::string> allowed;   // causes, likewise
};

int explain(const ExplainRequest& request);

}  // namespace iwarp::tools
