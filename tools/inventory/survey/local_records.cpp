// Verbs' attributes as records.
#include <endian.h>

#include "tools/inventory/survey/module.hpp"

namespace iwarp::tools::inventory {
namespace {

bool is_infiniband(const LocalPort& local) {
  return local.port.link_layer != IBV_LINK_LAYER_ETHERNET;
}

// Verbs has more room for some values than the management attributes have.
void set_if_it_fits(Record& record, const Field& field, std::uint64_t value) {
  if (value <= field.largest()) record.set(field, value);
}

void set_counter(Record& record, const Field& field, std::uint64_t value) {
  record.set(field, std::min(value, field.largest()));
}

// Verbs has one code for all speeds. PortInfo has a second field for those from FDR up, and calls
// FDR10 QDR.
void set_speed(Record& port, unsigned code) {
  constexpr unsigned fdr = 16;
  constexpr unsigned xdr = 256;
  if (code < fdr) port.set(port_field("link_speed.active"), std::min<std::uint64_t>(code, kQdr));
  port.set(port_field("link_speed_ext"), code == xdr ? kXdr : code / fdr);
}

// XDR's code does not fit the old member, which then says NDR. Older headers have only that.
unsigned speed_code(const auto& attributes) {
  if constexpr (requires { attributes.active_speed_ex; }) {
    if (attributes.active_speed_ex != 0) return attributes.active_speed_ex;
  }
  return attributes.active_speed;
}

Record node_record(const LocalPort& local, Lid lid) {
  const ibv_device_attr& device = local.device;
  Record node;
  node.set(node_field("lid"), lid);
  set_if_it_fits(node, node_field("node_type"), local.node_type);
  node.set(node_field("num_ports"), device.phys_port_cnt);
  node.set(node_field("sys_guid"), be64toh(device.sys_image_guid));
  node.set(node_field("node_guid"), be64toh(device.node_guid));
  // On Ethernet the first GID is made from an address. On iwarp0 it even differs between processes.
  if (is_infiniband(local) && local.gid.global.interface_id != 0) {
    node.set(node_field("port_guid"), be64toh(local.gid.global.interface_id));
  }
  if (local.node_type != IBV_NODE_RNIC) node.set(node_field("partition_cap"), device.max_pkeys);
  set_if_it_fits(node, node_field("device_id"), device.vendor_part_id);
  node.set(node_field("revision"), device.hw_ver);
  node.set(node_field("port_num"), local.number);
  set_if_it_fits(node, node_field("vendor_id"), device.vendor_id);
  return node;
}

void add_subnet_fields(Record& port, const LocalPort& local) {
  const ibv_port_attr& attributes = local.port;
  port.set(port_field("subnet_prefix"), be64toh(local.gid.global.subnet_prefix));
  port.set(port_field("base_lid"), attributes.lid);
  port.set(port_field("master_sm_base_lid"), attributes.sm_lid);
  port.set(port_field("lmc"), attributes.lmc);
  port.set(port_field("mtu_smsl.sm_sl"), attributes.sm_sl);
  port.set(port_field("vl_cap.lanes"), attributes.max_vl_num);
  port.set(port_field("mtu_cap.init_type_reply"), attributes.init_type_reply);
  port.set(port_field("subnet_timeout"), attributes.subnet_timeout);
}

Record port_record(const LocalPort& local, Lid lid) {
  const ibv_port_attr& attributes = local.port;
  Record port = local.counters;
  port.set(port_field("lid"), lid);
  port.set(port_field("port_num"), local.number);
  port.set(port_field("local_port_num"), local.number);
  // On Ethernet verbs uses one of PortInfo's bits for something else.
  const std::uint32_t foreign = is_infiniband(local) ? 0 : IBV_PORT_IP_BASED_GIDS;
  port.set(port_field("capability_mask"), attributes.port_cap_flags & ~foreign);
  port.set(port_field("port_state"), attributes.state);
  port.set(port_field("state_info2.phys_state"), attributes.phys_state);
  port.set(port_field("link_width_active"), attributes.active_width);
  set_speed(port, speed_code(attributes));
  port.set(port_field("mtu_smsl.mtu"), attributes.active_mtu);
  port.set(port_field("mtu_cap.mtu"), attributes.max_mtu);
  set_if_it_fits(port, port_field("guid_cap"), attributes.gid_tbl_len);
  if (local.node_type != IBV_NODE_RNIC) {
    set_counter(port, port_field("p_key_violations"), attributes.bad_pkey_cntr);
    set_counter(port, port_field("q_key_violations"), attributes.qkey_viol_cntr);
  }
  if (is_infiniband(local)) add_subnet_fields(port, local);
  return port;
}

}  // namespace

Inventory inventory_of(std::span<const LocalPort> ports) {
  Inventory inventory{.source = "the local devices"};
  inventory.covers[Kind::node] = inventory.covers[Kind::port] = true;
  Numbering numbering;
  for (const LocalPort& local : ports) {
    const Lid lid = numbering.number_for(is_infiniband(local) ? local.port.lid : 0);
    inventory.add_node(node_record(local, lid), local.device_name);
    inventory.records[Kind::port].push_back(port_record(local, lid));
  }
  return inventory;
}

}  // namespace iwarp::tools::inventory
