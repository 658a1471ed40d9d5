// What the module's files share.
#pragma once

#include <infiniband/verbs.h>

#include "tools/inventory/records/numbering.hpp"
#include "tools/inventory/survey/survey.hpp"

namespace iwarp::tools::inventory {

Survey survey_devices();
Survey survey_fabric(const ManagementPort& via);
void survey_paths(const ManagementPort& via, std::span<const Route> routes, Survey& survey);
std::vector<std::string> survey_counters(const ManagementPort& via, Inventory& fabric);
std::optional<Survey> survey_cache(const std::filesystem::path& path);

// With the blanks filled in. Throws a better message than the libraries' own.
ManagementPort resolved(const ManagementPort& wanted);

using PortInfo = std::span<const std::uint8_t, 64>;
// `managed` has the capabilities: it is port 0's on a switch, and otherwise the port's own.
void set_extended_speeds(Record& port, PortInfo own, PortInfo managed);

// `port` is like /sys/class/infiniband/mlx5_0/ports/1. What cannot be read is left out.
Record infiniband_counters(const std::filesystem::path& port);
Record ethernet_counters(const std::filesystem::path& port,
                         const std::filesystem::path& interfaces = "/sys/class/net");

// What verbs says about one port.
struct LocalPort {
  std::string device_name;
  ibv_node_type node_type;
  ibv_device_attr device;
  std::uint8_t number;
  ibv_port_attr port;
  ibv_gid gid;  // the first; needed only on InfiniBand
  Record counters;
};

// Leaves out what has no meaning on the port's link layer.
Inventory inventory_of(std::span<const LocalPort> ports);

}  // namespace iwarp::tools::inventory
