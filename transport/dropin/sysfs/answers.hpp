// What the files ask the verbs. The device has one port.
#pragma once

#include <infiniband/verbs.h>

#include <optional>
#include <string>
#include <vector>

#include "transport/core/profile.hpp"

namespace iwarp::dropin::sysfs {

inline constexpr std::uint8_t kPort = 1;

// Null while a fault has removed it.
const core::Profile* present_device();
// iwarp0's LID and GID are the process's own, and zero until it has set the device up. This does
// so.
void settle_address();

ibv_device_attr device_answer();
ibv_port_attr port_answer();
// Empty for an unused entry of the table.
std::optional<ibv_gid_entry> gid_answer(std::uint32_t index);
std::uint16_t partition_key_answer(int index);

// Empty if the entry has no net device.
std::string net_device_of(const ibv_gid_entry& entry);
// In the order of the GID table, each once.
std::vector<std::string> net_devices();

}  // namespace iwarp::dropin::sysfs
