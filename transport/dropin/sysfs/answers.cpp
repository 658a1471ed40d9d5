#include "transport/dropin/sysfs/answers.hpp"

#include <net/if.h>

#include <algorithm>
#include <array>

#include "transport/dropin/entry_points.hpp"
#include "transport/dropin/faults.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::dropin::sysfs {

// No query looks at its context, so none is opened: that would be traced, and could be given a
// fault.

const core::Profile* present_device() {
  return adapter_is_set_up() && device_is_removed() ? nullptr : &the_profile();
}

void settle_address() {
  if (!the_profile().is_roce()) the_adapter();
}

ibv_device_attr device_answer() {
  ibv_device_attr device{};
  if (const int error = ibv_query_device(nullptr, &device)) throw_error(error, "ibv_query_device");
  return device;
}

ibv_port_attr port_answer() {
  ibv_port_attr port{};
  if (const int error =
          (ibv_query_port)(nullptr, kPort, reinterpret_cast<_compat_ibv_port_attr*>(&port)))
    throw_error(error, "ibv_query_port");
  return port;
}

std::optional<ibv_gid_entry> gid_answer(std::uint32_t index) {
  ibv_gid_entry entry{};
  const int error = ibv_query_gid_ex(nullptr, kPort, index, &entry, 0);
  if (error == ENODATA) return std::nullopt;
  if (error != 0) throw_error(error, "ibv_query_gid_ex");
  return entry;
}

std::uint16_t partition_key_answer(int index) {
  __be16 key = 0;
  checked(ibv_query_pkey(nullptr, kPort, index, &key), "ibv_query_pkey");
  return be16toh(key);
}

std::string net_device_of(const ibv_gid_entry& entry) {
  std::array<char, IF_NAMESIZE> name{};
  return ::if_indextoname(entry.ndev_ifindex, name.data()) != nullptr ? name.data() : "";
}

std::vector<std::string> net_devices() {
  std::vector<std::string> names;
  for (int index = 0, length = port_answer().gid_tbl_len; index < length; ++index) {
    const auto entry = gid_answer(index);
    if (!entry) break;  // the table has no gaps
    std::string name = net_device_of(*entry);
    if (!name.empty() && std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  return names;
}

}  // namespace iwarp::dropin::sysfs
