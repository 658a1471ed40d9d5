// The local devices, through verbs.
#include "tools/inventory/survey/module.hpp"
#include "transport/system/descriptor.hpp"
#include "transport/system/owned.hpp"

namespace iwarp::tools::inventory {
namespace {

void add_ports_of(ibv_device* device, std::vector<LocalPort>& ports) {
  LocalPort local{.device_name = ibv_get_device_name(device), .node_type = device->node_type};
  const Owned<ibv_context, ibv_close_device> context{ibv_open_device(device)};
  if (!context) throw_error(errno, "cannot open " + local.device_name);
  const auto require = [&](int result) {
    if (result != 0) throw_error(result > 0 ? result : errno, "cannot query " + local.device_name);
  };

  require(ibv_query_device(context.get(), &local.device));
  for (unsigned number = 1; number <= local.device.phys_port_cnt; ++number) {
    local.number = static_cast<std::uint8_t>(number);
    require(ibv_query_port(context.get(), local.number, &local.port));
    // A device in user space may have no such path.
    const auto in_sysfs =
        std::filesystem::path{device->ibdev_path} / "ports" / std::to_string(number);
    if (local.port.link_layer == IBV_LINK_LAYER_ETHERNET) {
      if (in_sysfs.is_absolute()) local.counters = ethernet_counters(in_sysfs);
    } else {
      require(ibv_query_gid(context.get(), local.number, 0, &local.gid));
      local.counters = infiniband_counters(in_sysfs);
    }
    ports.push_back(local);
  }
}

}  // namespace

Survey survey_devices() {
  int count = 0;
  const Owned<ibv_device*, ibv_free_device_list> list{ibv_get_device_list(&count)};
  // ENOSYS: the kernel has no RDMA modules loaded.
  if (!list && errno != ENOSYS) throw_error(errno, "cannot list the RDMA devices");

  std::vector<LocalPort> ports;
  for (int i = 0; list && i < count; ++i) add_ports_of(list.get()[i], ports);
  if (ports.empty()) {
    throw std::runtime_error{
        "found no RDMA device; for the software device iwarp0, put `iwarp run --` before this "
        "command"};
  }
  return {inventory_of(ports)};
}

}  // namespace iwarp::tools::inventory
