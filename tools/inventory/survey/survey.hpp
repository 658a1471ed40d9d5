// Asking the devices or the fabric what they are. This folder is a module that is loaded on demand,
// so that no other command pays for loading rdma-core's libraries.
#pragma once

#include <filesystem>

#include "tools/inventory/records/inventory.hpp"

namespace iwarp::tools::inventory {

struct Survey {
  Inventory inventory;
  std::vector<std::string> gaps;  // sentences on what did not answer
};

// The local port through which a fabric is reached.
struct ManagementPort {
  std::string device;  // if empty, the first that has an active port
  int port = 0;        // if 0, the first that is active
};

struct Route {
  Lid from;
  Lid to;
};

// Each throws if there is nothing to ask.
struct Surveyor {
  Survey (*devices)();
  // Nodes, ports and links.
  Survey (*fabric)(const ManagementPort&);
  // Adds those of the paths that the subnet administrator knows.
  void (*add_paths)(const ManagementPort&, std::span<const Route>, Survey&);
  // Adds the ports' error counters. Returns sentences on those that it could not get.
  std::vector<std::string> (*add_counters)(const ManagementPort&, Inventory&);
  // The fabric in a file of `ibnetdiscover --cache`. If that is damaged, it may never return.
  std::optional<Survey> (*cache)(const std::filesystem::path&);
};

inline constexpr const char* kSurveyModule = "lib/libiwarp-survey.so";
inline constexpr const char* kSurveyorSymbol = "iwarp_surveyor";

}  // namespace iwarp::tools::inventory
