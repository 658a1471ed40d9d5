// The error counters of a fabric's ports. Each node's performance agent has them, and it can be
// reached only by LID, so a subnet manager must have brought the ports up. None is reset.
#include <fmt/format.h>
#include <infiniband/mad.h>

#include <map>

#include "tools/common/terminal.hpp"
#include "tools/inventory/survey/module.hpp"
#include "transport/system/descriptor.hpp"
#include "transport/system/owned.hpp"

namespace iwarp::tools::inventory {
namespace {

constexpr std::pair<const Field*, MAD_FIELDS> kPortCounters[]{
    {&port_field("symbol_error"), IB_PC_ERR_SYM_F},
    {&port_field("link_error_recovery"), IB_PC_LINK_RECOVERS_F},
    {&port_field("link_downed"), IB_PC_LINK_DOWNED_F},
    {&port_field("port_rcv_errors"), IB_PC_ERR_RCV_F},
    {&port_field("port_xmit_discards"), IB_PC_XMT_DISCARDS_F}};

// Each takes seconds to time out, and a partition can keep us from all of them.
constexpr std::size_t kMostSilentInARow = 8;

enum class Answer { given, refused, none };

Answer ask_for_counters(const ibmad_port* through, Record& port) {
  ib_portid_t agent{.lid = static_cast<int>(port[port_field("lid")])};
  std::array<std::uint8_t, IB_MAD_SIZE> data{};
  if (pma_query_via(data.data(), &agent, static_cast<int>(port[port_field("port_num")]), 0,
                    IB_GSI_PORT_COUNTERS, through) == nullptr) {
    // It leaves in errno what went wrong on the way, which is nothing if the agent said no.
    return errno == 0 ? Answer::refused : Answer::none;
  }
  for (const auto& [field, source] : kPortCounters) {
    port.set(*field, mad_get_field(data.data(), 0, source));
  }
  return Answer::given;
}

// The external ports of each node that has a LID and an active port.
std::map<Lid, std::vector<Record*>> reachable_ports(Inventory& fabric) {
  std::map<Lid, std::vector<Record*>> nodes;
  for (Record& port : fabric.records[Kind::port]) {
    const auto lid = static_cast<Lid>(port[port_field("lid")]);
    if (!is_label(lid) && port[port_field("port_num")] != 0) nodes[lid].push_back(&port);
  }
  std::erase_if(nodes, [](const auto& node) {
    return std::ranges::none_of(node.second, [](const Record* port) {
      return (*port)[port_field("port_state")] == kPortActive;
    });
  });
  return nodes;
}

}  // namespace

std::vector<std::string> survey_counters(const ManagementPort& via, Inventory& fabric) {
  const auto nodes = reachable_ports(fabric);
  if (nodes.empty()) return {"the error counters are unknown, because no port is active"};

  ManagementPort here = resolved(via);
  std::array classes{int{IB_SMI_CLASS}, int{IB_PERFORMANCE_CLASS}};
  const Owned<ibmad_port, mad_rpc_close_port> through{
      mad_rpc_open_port(here.device.data(), here.port, classes.data(), classes.size())};
  if (!through) throw_error(errno, "cannot ask for error counters through " + here.device);

  std::vector<std::string> gaps;
  std::size_t silent = 0;
  for (std::size_t node = 0; node < fabric.names.size(); ++node) {
    const auto ports =
        nodes.find(static_cast<Lid>(fabric.records[Kind::node][node][node_field("lid")]));
    if (ports == nodes.end()) continue;
    if (silent == kMostSilentInARow) {
      gaps.push_back(
          fmt::format("the error counters from LID {} up were not asked for", ports->first));
      break;
    }
    const bool is_silent = std::ranges::any_of(ports->second, [&](Record* port) {
      return ask_for_counters(through.get(), *port) == Answer::none;
    });
    silent = is_silent ? silent + 1 : 0;
    if (is_silent) {
      gaps.push_back(fmt::format("{} (LID {}) does not give its error counters",
                                 escaped(fabric.names[node]), ports->first));
    }
  }
  return gaps;
}

}  // namespace iwarp::tools::inventory
