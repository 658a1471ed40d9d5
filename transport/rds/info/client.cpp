// Finding and reading the nodes of other processes.
#include <stdexcept>

#include "transport/rds/info/socket_name.hpp"
#include "transport/rds/protocol/policy.hpp"
#include "transport/rds/protocol/snapshot_codec.hpp"
#include "transport/rds/waiting.hpp"

namespace iwarp::rds {

std::vector<Address> running_nodes() {
  std::vector<Address> nodes;
  for (const std::string& name : user_socket::names_after(info_socket_prefix())) {
    try {
      nodes.push_back(Address::parse(name));
    } catch (const std::invalid_argument&) {
      continue;  // not a node's
    }
  }
  std::ranges::sort(nodes, AddressOrder{});
  return nodes;
}

Snapshot fetch_snapshot(const Address& node, Timeout timeout) {
  const Time deadline = deadline_after(timeout);
  const std::string failure = "cannot read the RDS node " + node.to_string();
  const user_socket::Call call{info_socket_name(node), failure};
  std::optional<Snapshot> snapshot = decode_snapshot(call.answer(deadline));
  if (!snapshot) throw_error(EPROTO, failure);
  return std::move(*snapshot);
}

}  // namespace iwarp::rds
