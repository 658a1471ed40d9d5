// From the input to a diagnosed report.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "tools/explain/evidence/report.hpp"

namespace iwarp::tools {

struct Inputs {
  std::vector<std::filesystem::path> paths;  // captures, directories of them or of traces, or "-"
  std::set<std::uint16_t> ports;             // on which a capture's plain TCP is listed too
};

// Told how many bytes have been read, and of how many: 0 if that is not known.
using ProgressObserver = std::function<void(std::uint64_t done, std::uint64_t total)>;

// Throws, naming the cause, if a path is of no use at all.
Report analyse(const Inputs& inputs, const ProgressObserver& progress = {});

// Watches an LTTng live session until it ends or SIGINT comes. Each connection is in one report.
void follow(const std::string& url, const std::function<void(Report)>& deliver);

}  // namespace iwarp::tools
