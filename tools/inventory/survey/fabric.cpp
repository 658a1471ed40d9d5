// An InfiniBand subnet. Nodes and ports are asked themselves, by directed route, so this needs no
// subnet manager and sees what the manager has not yet noticed. Only paths come from the manager.
#include <fmt/format.h>
#include <infiniband/ibnetdisc.h>
#include <infiniband/umad.h>
#include <infiniband/umad_sa.h>

#include <cstring>
#include <map>

#include "tools/common/terminal.hpp"
#include "tools/inventory/survey/module.hpp"
#include "transport/system/descriptor.hpp"
#include "transport/system/owned.hpp"

namespace iwarp::tools::inventory {
namespace {

Record with_info(Kind kind, std::span<const std::uint8_t> attribute) {
  Record record{.given = ~fields_with(kind, kOurs)};
  std::ranges::copy(attribute, record.bytes.begin() + kInfoOffset);
  return record;
}

std::string name_of(const ibnd_node_t& node) {
  const std::string_view name{node.nodedesc, strnlen(node.nodedesc, IB_SMP_DATA_SIZE)};
  return std::string{name.substr(0, name.find_last_not_of(' ') + 1)};
}

// libibnetdisc goes on past what does not answer, and leaves a hole or zeros there.
bool has_answered(const ibnd_port_t* port) {
  return port != nullptr && with_info(Kind::port, port->info)[port_field("port_state")] != 0;
}

class FabricRecorder {
 public:
  Survey record(const ibnd_fabric_t& fabric) && {
    // The ports that have a LID of their own. Their order should not depend on where we stand.
    std::vector<const ibnd_port_t*> ends;
    for (const ibnd_node_t* node = fabric.nodes; node != nullptr; node = node->next) {
      for (int number = 0; number <= node->numports; ++number) {
        const ibnd_port_t* port = node->ports[number];
        const bool is_switch = node->type == IB_NODE_SWITCH;
        if (has_answered(port)) {
          if (!is_switch || number == 0) ends.push_back(port);
        } else if (is_switch || port != nullptr) {
          add_gap(*node, number, "does not answer");
        }
      }
    }
    std::ranges::sort(ends, {},
                      [](const ibnd_port_t* end) { return std::pair{end->base_lid, end->guid}; });

    Numbering numbering;
    for (const ibnd_port_t* end : ends) lids_[end] = numbering.number_for(end->base_lid);
    for (const ibnd_port_t* end : ends) add_node(*end);
    for (const Kind kind : {Kind::node, Kind::port, Kind::link}) {
      survey_.inventory.covers[kind] = true;
    }
    return std::move(survey_);
  }

 private:
  void add_gap(const ibnd_node_t& node, int port, std::string_view what) {
    survey_.gaps.push_back(
        fmt::format("{} (0x{:016x}) port {} {}", escaped(name_of(node)), node.guid, port, what));
  }

  void add_node(const ibnd_port_t& end) {
    const ibnd_node_t& node = *end.node;
    Record record = with_info(Kind::node, node.info);
    record.set(node_field("lid"), lids_.at(&end));
    // NodeInfo has those of the port through which the node was first reached.
    record.set(node_field("port_guid"), end.guid);
    record.set(node_field("port_num"), end.portnum);
    survey_.inventory.add_node(record, name_of(node));

    const int last = node.type == IB_NODE_SWITCH ? node.numports : end.portnum;
    for (int number = end.portnum; number <= last; ++number) {
      if (has_answered(node.ports[number])) add_port(*node.ports[number], end);
    }
  }

  void add_port(const ibnd_port_t& port, const ibnd_port_t& end) {
    Record record = with_info(Kind::port, port.info);
    record.set(port_field("lid"), lids_.at(&end));
    record.set(port_field("port_num"), port.portnum);
    set_extended_speeds(record, port.info, end.info);
    if (record[port_field("link_speed_ext")] == 0 &&
        record[port_field("link_speed.active")] == kQdr) {
      // Mellanox's own attribute has the active speed in this byte.
      record.set(port_field("link_speed_fdr10"), port.ext_info[15]);
    }
    survey_.inventory.records[Kind::port].push_back(record);

    if (port.remoteport != nullptr) {
      add_link(port, end);
    } else if (port.portnum != 0 && record[port_field("state_info2.phys_state")] == kLinkUp) {
      add_gap(*port.node, port.portnum, "has a link, but nothing answers at its other end");
    }
  }

  void add_link(const ibnd_port_t& port, const ibnd_port_t& end) {
    const ibnd_port_t& far = *port.remoteport;
    const auto far_lid = lids_.find(far.node->type == IB_NODE_SWITCH ? far.node->ports[0] : &far);
    if (far_lid == lids_.end()) return;  // a gap already
    survey_.inventory.add_link(lids_.at(&end), port.portnum, far_lid->second, far.portnum);
  }

  Survey survey_{{.source = "the fabric"}};
  std::map<const ibnd_port_t*, Lid> lids_;
};

// Nothing if there is no such path. Throws if the administrator does not say.
std::optional<Record> ask_for_path(const ibmad_port* port, ib_portid_t manager, Route route) {
  constexpr std::uint64_t by_dlid_and_slid = 1U << 4 | 1U << 5;
  Record path;
  path.set(path_field("slid"), route.from);
  path.set(path_field("dlid"), route.to);
  std::array<std::uint8_t, IB_SA_DATA_SIZE> data{};
  std::copy_n(path.bytes.begin(), IB_SA_PR_RECSZ, data.begin());

  ib_rpc_t request{.mgtclass = IB_SA_CLASS,
                   .method = IB_MAD_METHOD_GET,
                   .attr = {.id = IB_SA_ATTR_PATHRECORD},
                   .dataoffs = IB_SA_DATA_OFFS,
                   .datasz = IB_SA_DATA_SIZE,
                   .mask = by_dlid_and_slid};
  if (mad_rpc(port, &request, &manager, data.data(), data.data()) == nullptr) {
    if (request.rstatus >> 8 == UMAD_SA_STATUS_NO_RECORDS) return std::nullopt;
    throw std::runtime_error{
        request.rstatus == 0
            ? fmt::format("the subnet manager at LID {} does not answer", manager.lid)
            : fmt::format("the subnet manager refuses with status 0x{:X}", request.rstatus)};
  }
  std::copy_n(data.begin(), IB_SA_PR_RECSZ, path.bytes.begin());
  path.given = ~FieldSet{0};
  return path;
}

}  // namespace

ManagementPort resolved(const ManagementPort& wanted) {
  umad_port_t port{};
  const char* device = wanted.device.empty() ? nullptr : wanted.device.c_str();
  if (umad_get_port(device, wanted.port, &port) < 0) {
    throw std::runtime_error{fmt::format("found no InfiniBand port{}{}, which --fabric needs",
                                         wanted.port != 0 ? fmt::format(" {}", wanted.port) : "",
                                         device != nullptr ? " on " + escaped(device) : "")};
  }
  const ManagementPort found{port.ca_name, port.portnum};
  const bool is_ethernet = std::string_view{port.link_layer} == "Ethernet";
  umad_release_port(&port);
  const std::string name = fmt::format("{} port {}", found.device, found.port);
  if (is_ethernet) throw std::runtime_error{name + " is Ethernet, and --fabric needs InfiniBand"};

  const int handle = umad_open_port(found.device.c_str(), found.port);
  if (handle < 0) {
    throw_error(-handle, "cannot manage " + name + " (that needs the module ib_umad, and root)");
  }
  umad_close_port(handle);
  return found;
}

Survey survey_fabric(const ManagementPort& via) {
  ManagementPort here = resolved(via);
  ibnd_config_t config{.flags = IBND_CONFIG_MLX_EPI};  // as ibnetdiscover does, for FDR10
  const Owned<ibnd_fabric_t, ibnd_destroy_fabric> fabric{
      ibnd_discover_fabric(here.device.data(), here.port, nullptr, &config)};
  if (!fabric || fabric->nodes == nullptr) {
    throw std::runtime_error{
        fmt::format("cannot walk the fabric from {} port {}", here.device, here.port)};
  }
  return FabricRecorder{}.record(*fabric);
}

std::optional<Survey> survey_cache(const std::filesystem::path& path) {
  const Owned<ibnd_fabric_t, ibnd_destroy_fabric> fabric{ibnd_load_fabric(path.c_str(), 0)};
  if (!fabric) return std::nullopt;
  return FabricRecorder{}.record(*fabric);
}

void survey_paths(const ManagementPort& via, std::span<const Route> routes, Survey& survey) {
  ManagementPort here = resolved(via);
  std::array classes{int{IB_SMI_CLASS}, int{IB_SMI_DIRECT_CLASS}, int{IB_SA_CLASS}};
  const Owned<ibmad_port, mad_rpc_close_port> port{
      mad_rpc_open_port(here.device.data(), here.port, classes.data(), classes.size())};
  if (!port) throw_error(errno, "cannot ask for paths through " + here.device);

  try {
    ib_portid_t manager{};
    if (ib_resolve_smlid_via(&manager, 0, port.get()) < 0 || manager.lid == 0) {
      throw std::runtime_error{"there is no subnet manager"};
    }
    manager.qp = 1;
    manager.qkey = IB_DEFAULT_QP1_QKEY;
    Records paths;
    for (const Route route : routes) {
      if (const auto path = ask_for_path(port.get(), manager, route)) paths.push_back(*path);
    }
    survey.inventory.records[Kind::path] = std::move(paths);
    survey.inventory.covers[Kind::path] = true;
  } catch (const std::runtime_error& error) {
    survey.gaps.push_back(fmt::format("the paths are unknown, because {}", error.what()));
  }
}

}  // namespace iwarp::tools::inventory
