// Laid out as an adapter's, but with a virtual device where the PCI device would be.
#include "transport/dropin/sysfs/tree.hpp"

#include <rdma/ib_user_verbs.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#include "transport/dropin/cm/device_file.hpp"
#include "transport/dropin/sysfs/answers.hpp"
#include "transport/dropin/sysfs/attributes.hpp"

namespace iwarp::dropin::sysfs {
namespace {

using Nodes = std::vector<Node>;

constexpr std::string_view kDeviceClass = kRoots[0];
constexpr std::string_view kVerbsClass = kRoots[1];
constexpr std::string_view kParentDevice = kRoots[2];
constexpr std::string_view kDeviceFiles = kRoots[3];

// Linux's name and numbers for the first.
constexpr const char* kVerbsDevice = "uverbs0";
constexpr unsigned kVerbsMajor = 231;
constexpr unsigned kVerbsMinor = 192;

Node directory(std::string_view name, std::function<Nodes()> entries) {
  return {.name = std::string{name}, .mode = S_IFDIR | 0555, .entries = std::move(entries)};
}

Node attribute(std::string_view name, std::function<std::string()> text) {
  return {.name = std::string{name}, .mode = S_IFREG | 0444, .text = std::move(text)};
}

Node link_to(std::string_view name, std::string target) {
  return {.name = std::string{name}, .mode = S_IFLNK | 0777, .text = [target = std::move(target)] {
            return target;
          }};
}

Node parent_link() { return link_to("device", "../../../iwarp"); }

// A directory that has `entry(device)` while the device is there.
Node while_present(std::string_view name, Node (*entry)(const core::Profile& device)) {
  return directory(name, [entry] {
    const core::Profile* device = present_device();
    return device != nullptr ? Nodes{entry(*device)} : Nodes{};
  });
}

// An attribute for each index.
Node table(std::string_view name, auto ibv_port_attr::* length, std::string (*text)(int index)) {
  return directory(name, [=] {
    const int size = port_answer().*length;
    Nodes entries;
    entries.reserve(size);
    for (int index = 0; index < size; ++index)
      entries.push_back(attribute(std::to_string(index), [=] { return text(index); }));
    return entries;
  });
}

// `to_sys` leads from it to /sys.
Node net_directory(const char* to_sys) {
  return directory("net", [to_sys] {
    Nodes entries;
    for (const std::string& name : net_devices())
      entries.push_back(link_to(name, to_sys + ("class/net/" + name)));
    return entries;
  });
}

// Those of an unused entry are empty.
Nodes gid_attributes() {
  return {table("ndevs", &ibv_port_attr::gid_tbl_len,
                [](int index) {
                  const std::string name =
                      net_device_of(gid_answer(index).value_or(ibv_gid_entry{}));
                  return name.empty() ? name : name + '\n';
                }),
          table("types", &ibv_port_attr::gid_tbl_len, [](int index) {
            const auto entry = gid_answer(index);
            return entry ? gid_type_text(entry->gid_type) : "";
          })};
}

Nodes port_files() {
  return {attribute("cap_mask", [] { return in_hex(port_answer().port_cap_flags, 8); }),
          directory("gid_attrs", gid_attributes),
          table("gids", &ibv_port_attr::gid_tbl_len,
                [](int index) {
                  settle_address();
                  return gid_text(gid_answer(index).value_or(ibv_gid_entry{}).gid);
                }),
          attribute("lid",
                    [] {
                      settle_address();
                      return in_hex(port_answer().lid);
                    }),
          attribute("lid_mask_count", [] { return in_decimal(port_answer().lmc); }),
          attribute("link_layer", [] { return link_layer_text(port_answer()); }),
          net_directory("../../../../../../../../"),
          attribute("phys_state", [] { return physical_state_text(port_answer()); }),
          table("pkeys", &ibv_port_attr::pkey_tbl_len,
                [](int index) { return in_hex(partition_key_answer(index), 4); }),
          attribute("rate", [] { return rate_text(port_answer()); }),
          attribute("sm_lid", [] { return in_hex(port_answer().sm_lid); }),
          attribute("sm_sl", [] { return in_decimal(port_answer().sm_sl); }),
          attribute("state", [] { return state_text(port_answer()); })};
}

Node device_directory(const core::Profile& device) {
  return directory(device.name, [name = std::string{device.name}, type = device.node_type] {
    return Nodes{
        parent_link(),
        attribute("fw_ver", [] { return std::string{device_answer().fw_ver} + '\n'; }),
        attribute("hca_type", [] { return "iwarp\n"; }),
        attribute("hw_rev", [] { return in_hex(device_answer().hw_ver); }),
        attribute("node_desc",
                  [name] {
                    utsname host{};
                    ::uname(&host);
                    return host.nodename + (' ' + name) + '\n';
                  }),
        attribute("node_guid", [] { return guid_text(device_answer().node_guid); }),
        attribute("node_type", [type] { return node_type_text(type); }),
        directory("ports", [] { return Nodes{directory(std::to_string(kPort), port_files)}; }),
        link_to("subsystem", "../../../../../class/infiniband"),
        attribute("sys_image_guid", [] { return guid_text(device_answer().sys_image_guid); }),
        attribute("uevent", [name] { return "NAME=" + name + '\n'; })};
  });
}

Node verbs_directory(const core::Profile& device) {
  return directory(kVerbsDevice, [name = std::string{device.name}] {
    return Nodes{
        attribute("abi_version", [] { return in_decimal(1); }),
        attribute("dev",
                  [] { return std::to_string(kVerbsMajor) + ':' + in_decimal(kVerbsMinor); }),
        parent_link(), attribute("ibdev", [name] { return name + '\n'; }),
        link_to("subsystem", "../../../../../class/infiniband_verbs")};
  });
}

Nodes parent_device_files() {
  return {while_present("infiniband", device_directory),
          while_present("infiniband_verbs", verbs_directory), net_directory("../../../../"),
          attribute("numa_node", [] { return "-1\n"; })};
}

Node class_link(std::string_view class_path, const std::string& name) {
  const std::string_view class_name = class_path.substr(class_path.rfind('/'));
  return link_to(name, "../../devices/virtual/iwarp" + std::string{class_name} + '/' + name);
}

Nodes verbs_class_files() {
  Nodes entries{attribute("abi_version", [] { return in_decimal(IB_USER_VERBS_ABI_VERSION); })};
  if (present_device() != nullptr) entries.push_back(class_link(kVerbsClass, kVerbsDevice));
  return entries;
}

Nodes device_files() {
  Nodes entries{{.name = "rdma_cm",
                 .mode = S_IFCHR | DEFFILEMODE,
                 .device_number = cm_device_number,
                 .open_device = open_cm_device}};
  if (present_device() != nullptr) {
    entries.push_back({.name = kVerbsDevice, .mode = S_IFCHR | DEFFILEMODE, .device_number = [] {
                         return makedev(kVerbsMajor, kVerbsMinor);
                       }});
  }
  return entries;
}

}  // namespace

Nodes roots() {
  return {while_present(
              kDeviceClass,
              [](const core::Profile& device) { return class_link(kDeviceClass, device.name); }),
          directory(kVerbsClass, verbs_class_files), directory(kParentDevice, parent_device_files),
          directory(kDeviceFiles, device_files)};
}

void add_paths(ibv_device& device) {
  const auto set = [](auto& field, const std::string& text) { text.copy(field, sizeof field - 1); };
  set(device.dev_name, kVerbsDevice);
  set(device.dev_path, std::string{kVerbsClass} + '/' + kVerbsDevice);
  set(device.ibdev_path, std::string{kDeviceClass} + '/' + device.name);
}

}  // namespace iwarp::dropin::sysfs
