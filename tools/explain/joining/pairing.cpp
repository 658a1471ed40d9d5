#include "tools/explain/joining/pairing.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace iwarp::tools {
namespace {

// The ends that share a pair of addresses. There are several once a port is used again.
struct Candidates {
  std::vector<End> initiators;
  std::vector<End> responders;
};

// The form on which both ends agree: an interface index means something only on its own host, and
// a dual-stack listener sees IPv4 peers as mapped addresses.
std::string comparable(std::string address) {
  if (const auto scope = address.find('%'); scope != std::string::npos) {
    address.erase(scope, address.find(']', scope) - scope);
  }
  constexpr std::string_view mapped = "[::ffff:";
  if (address.starts_with(mapped) && address.find('.') != std::string::npos) {
    address.erase(0, mapped.size());
    std::erase(address, ']');
  }
  return address;
}

Connection alone(End end) {
  if (end.role == Role::initiator) return {.initiator = std::move(end)};
  return {.responder = std::move(end)};
}

// Both lists are sorted by time and keep their order. The longer one has ends whose peer was not
// recorded; only to choose those are the clocks of the two sides compared.
void pair_in_order(std::vector<End>& fewer, std::vector<End>& more, std::vector<Connection>& out) {
  std::size_t spare = more.size() - fewer.size();
  auto next = more.begin();
  for (End& end : fewer) {
    const auto distance = [&](const End& other) {
      return std::chrono::abs(*other.connected_at - *end.connected_at);
    };
    for (; spare > 0 && distance(next[1]) < distance(next[0]); --spare) {
      out.push_back(alone(std::move(*next++)));
    }
    Connection& connection = out.emplace_back(alone(std::move(end)));
    (connection.initiator ? connection.responder : connection.initiator) = std::move(*next++);
  }
  while (next != more.end()) out.push_back(alone(std::move(*next++)));
}

}  // namespace

std::vector<Connection> pair_ends(std::vector<End> ends) {
  std::ranges::stable_sort(ends, {}, &End::connected_at);

  std::vector<Connection> connections;
  std::map<std::pair<std::string, std::string>, Candidates> by_addresses;
  for (End& end : ends) {
    if (!end.connected_at || !end.local || !end.remote) {
      connections.push_back(alone(std::move(end)));
    } else if (end.role == Role::initiator) {
      Candidates& candidates = by_addresses[{comparable(*end.local), comparable(*end.remote)}];
      candidates.initiators.push_back(std::move(end));
    } else {
      Candidates& candidates = by_addresses[{comparable(*end.remote), comparable(*end.local)}];
      candidates.responders.push_back(std::move(end));
    }
  }
  for (auto& [addresses, candidates] : by_addresses) {
    if (candidates.initiators.size() <= candidates.responders.size()) {
      pair_in_order(candidates.initiators, candidates.responders, connections);
    } else {
      pair_in_order(candidates.responders, candidates.initiators, connections);
    }
  }
  std::ranges::stable_sort(connections, {}, &Connection::start);
  return connections;
}

}  // namespace iwarp::tools
