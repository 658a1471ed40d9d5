#include "tools/rds/nodes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "cm/special_addresses.hpp"
#include "tools/common/target.hpp"
#include "transport/system/local_address.hpp"

namespace iwarp::tools::rds {

Address resolve_node(const std::string& text, std::uint16_t default_port) {
  const bool is_bare_ipv6 = !text.starts_with('[') && std::ranges::count(text, ':') > 1;
  const bool has_port =
      !is_bare_ipv6 && !text.ends_with(']') && text.find(':') != std::string::npos;
  const std::string host = is_bare_ipv6 ? '[' + text + ']' : text;
  const Target target =
      Target::resolve(has_port ? text : fmt::format("{}:{}", host, iwarp::rds::kDefaultNodePort));
  Address address = cm::address_in(&target.address);
  if (is_wildcard(address)) {
    throw std::invalid_argument{"'" + text + "' is a wildcard, but a node has a single address"};
  }
  if (!has_port) address.port = default_port;
  return address;
}

iwarp::rds::Node open_node(const Address& address) {
  try {
    return iwarp::rds::Node{address};
  } catch (const std::system_error& error) {
    throw std::runtime_error{
        fmt::format("cannot start a node at {}: {}", address.to_string(), error.what())};
  }
}

iwarp::rds::Node open_node_towards(const Address& peer, const std::optional<std::string>& local) {
  const Address own = local ? resolve_node(*local, 0) : source_for(peer);
  if (own.family != peer.family) {
    throw std::invalid_argument{
        fmt::format("{} and {} are not of one address family", *local, peer.to_string())};
  }
  return open_node(own);
}

}  // namespace iwarp::tools::rds
