// The device's files in /sys and /dev. They are nowhere on a disk: each is made when it is asked
// for, from what the verbs answer.
#pragma once

#include <infiniband/verbs.h>
#include <sys/stat.h>

#include <array>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace iwarp::dropin::sysfs {

// These hide the host's own, as the device list does.
inline constexpr std::array<std::string_view, 4> kRoots{
    "/sys/class/infiniband", "/sys/class/infiniband_verbs", "/sys/devices/virtual/iwarp",
    "/dev/infiniband"};

struct Node {
  std::string name;
  mode_t mode = 0;
  std::function<std::string()> text;           // an attribute's content, or a link's target
  std::function<std::vector<Node>()> entries;  // of a directory
  dev_t (*device_number)() = nullptr;
  int (*open_device)() = nullptr;  // if the device does more than exist
};

// In the order of kRoots, and named by those paths.
std::vector<Node> roots();

// Fills in dev_name, dev_path and ibdev_path, given the name.
void add_paths(ibv_device& device);

}  // namespace iwarp::dropin::sysfs
