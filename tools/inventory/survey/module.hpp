// What the module's files share.
#pragma once

#include <infiniband/verbs.h>

#include <set>
#include <stdexcept>

#include "tools/inventory/survey/survey.hpp"

namespace iwarp::tools::inventory {

Survey survey_devices();
Survey survey_fabric(const Entrance& entrance);
void survey_paths(const Entrance& entrance, std::span<const Route> routes, Survey& survey);

// Gives each node the `lid` of its records.
class Numbering {
 public:
  // Its own, unless it has none, or another node has that too, as on two subnets. Then a label.
  Lid number_for(std::uint64_t lid) {
    if (lid != 0 && !is_label(lid) && taken_.insert(lid).second) return static_cast<Lid>(lid);
    if (next_label_ == kLidCount) throw std::runtime_error{"too many ports have no LID"};
    return static_cast<Lid>(next_label_++);
  }

 private:
  std::set<std::uint64_t> taken_;
  std::size_t next_label_ = kFirstLabel;
};

// What verbs says about one port.
struct LocalPort {
  std::string device_name;
  ibv_node_type node_type;
  ibv_device_attr device;
  std::uint8_t number;
  ibv_port_attr port;
  ibv_gid gid;  // the first; needed only on InfiniBand
};

// Leaves out what has no meaning on the port's link layer.
Inventory inventory_of(std::span<const LocalPort> ports);

}  // namespace iwarp::tools::inventory
