#include "tools/inventory/comparison/slow_links.hpp"

namespace iwarp::tools::inventory {
namespace {

// What the ends of similar links have in common.
struct LinkClass {
  std::uint64_t type = 0;
  std::uint64_t far_type = 0;
  std::uint64_t vendor = 0;
  std::uint64_t device = 0;
  Lid place = 0;  // where the model is not known: the switch
  bool has_speed = false;

  auto operator<=>(const LinkClass&) const = default;
};

struct RatedCable {
  Cable cable;
  Rate active;
  Rate supported;
  Rate enabled;
  std::array<LinkClass, 2> ends;
};

// What is unknown on one side is taken from the other.
Rate lesser(Rate one, Rate other) {
  if (one.lanes() == 0 || (other.lanes() != 0 && other.lanes() < one.lanes())) {
    one.width = other.width;
  }
  if (one.speed == 0 || (other.speed != 0 && other.speed < one.speed)) one.speed = other.speed;
  return one;
}

// A file may know of fewer speeds than the one in use.
std::optional<Rate> improved(Rate active, Rate best) {
  const Rate better{best.lanes() > active.lanes() ? best.width : active.width,
                    active.speed != 0 ? std::max(best.speed, active.speed) : 0};
  return better == active ? std::nullopt : std::optional{better};
}

class LinkChecker {
 public:
  explicit LinkChecker(const Directory& directory) : directory_{directory} {
    for (const Record& port : directory.inventory().records[Kind::port]) {
      ports_.emplace(port_address_of(Kind::port, port), &port);
    }
  }

  LinkCheck check() && {
    std::vector<RatedCable> cables;
    for (const Cable& cable : directory_.cables()) {
      const RatedCable rated = rate(cable);
      if (rated.active.lanes() == 0) continue;
      cables.push_back(rated);
      for (const LinkClass& end : rated.ends) ++rate_counts_[end][rated.active];
    }

    LinkCheck check{.checked = cables.size()};
    for (const RatedCable& rated : cables) {
      SlowLink link{rated.cable, rated.active, improved(rated.active, rated.supported),
                    improved(rated.active, rated.enabled), usual_for(rated)};
      const bool knows_support = rated.supported.width != 0;
      check.with_support += knows_support ? 1 : 0;
      // One model may be sold for several rates, so what the ends say of themselves counts more.
      const bool knows_all = knows_support && rated.supported.speed >= rated.active.speed;
      if (link.supported || (link.usual && !knows_all)) check.slow.push_back(link);
    }
    return check;
  }

 private:
  const Record& port_at(PortAddress address) const {
    const auto found = ports_.find(address);
    return found == ports_.end() ? nothing_ : *found->second;
  }

  const Record& node_at(PortAddress address) const {
    const Index node = directory_.node_at(address.lid);
    return node == kNoRecord ? nothing_ : directory_.nodes()[node];
  }

  // osmtest's files lack the extended speeds, so they do not tell the speed of a port that has any.
  Rate active_at(PortAddress address) const {
    const Record& port = port_at(address);
    if (port[port_field("port_state")] == kPortDown) return {};
    const bool is_switch = node_at(address)[node_field("node_type")] == kSwitch;
    const Record& managed = is_switch ? port_at({address.lid, 0}) : port;
    const bool is_told = port.has(port_field("link_speed_ext")) ||
                         (managed[port_field("capability_mask")] & kHasExtendedSpeeds) == 0;
    return {port[port_field("link_width_active")], is_told ? active_speed(port) : 0};
  }

  LinkClass link_class_of(PortAddress near, PortAddress far, Rate active) const {
    const Record& node = node_at(near);
    LinkClass link_class{.type = node[node_field("node_type")],
                         .far_type = node_at(far)[node_field("node_type")],
                         .vendor = node[node_field("vendor_id")],
                         .device = node[node_field("device_id")],
                         .has_speed = active.speed != 0};
    if (!node.has(node_field("device_id"))) {
      link_class.place = link_class.type == kSwitch ? near.lid : far.lid;
    }
    return link_class;
  }

  RatedCable rate(const Cable& cable) const {
    const auto& [one, other] = cable;
    const Rate active = lesser(active_at(one), active_at(other));
    return {cable,
            active,
            best_supported(port_at(one), port_at(other)),
            best_enabled(port_at(one), port_at(other)),
            {link_class_of(one, other, active), link_class_of(other, one, active)}};
  }

  // The commonest, or the fastest of those.
  Rate usual_at(const LinkClass& end) const {
    const auto rank = [](const auto& entry) {
      return std::pair{entry.second, entry.first.throughput()};
    };
    return std::ranges::max_element(rate_counts_.at(end), {}, rank)->first;
  }

  // A link between unlike ends can be expected to do only what the slower kind usually does.
  std::optional<Rate> usual_for(const RatedCable& rated) const {
    const Rate usual =
        std::ranges::min(usual_at(rated.ends[0]), usual_at(rated.ends[1]), {}, &Rate::throughput);
    return usual.throughput() > rated.active.throughput() ? std::optional{usual} : std::nullopt;
  }

  const Directory& directory_;
  const Record nothing_;
  std::map<PortAddress, const Record*> ports_;
  std::map<LinkClass, std::map<Rate, std::size_t>> rate_counts_;
};

}  // namespace

LinkCheck check_links(const Directory& directory) { return LinkChecker{directory}.check(); }

}  // namespace iwarp::tools::inventory
