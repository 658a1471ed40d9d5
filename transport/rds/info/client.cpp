// Finding and reading the nodes of other processes.
#include <array>
#include <fstream>
#include <stdexcept>

#include "transport/rds/info/socket_name.hpp"
#include "transport/rds/protocol/policy.hpp"
#include "transport/rds/protocol/snapshot_codec.hpp"
#include "transport/rds/waiting.hpp"

namespace iwarp::rds {
namespace {

[[noreturn]] void cannot_read(const Address& node, int error) {
  throw std::system_error{error, std::generic_category(),
                          "cannot read the RDS node " + node.to_string()};
}

}  // namespace

std::vector<Address> running_nodes() {
  const std::string marker = " @" + InfoSocketName::prefix();
  std::vector<Address> nodes;
  std::ifstream sockets{"/proc/thread-self/net/unix"};
  for (std::string line; std::getline(sockets, line);) {
    const std::size_t found = line.find(marker);
    if (found == std::string::npos) continue;
    try {
      const Address node = Address::parse(std::string_view{line}.substr(found + marker.size()));
      // A connection that is being served has the listener's name.
      if (std::ranges::find(nodes, node) == nodes.end()) nodes.push_back(node);
    } catch (const std::invalid_argument&) {
      continue;  // not a node's
    }
  }
  std::ranges::sort(nodes, AddressOrder{});
  return nodes;
}

Snapshot fetch_snapshot(const Address& node, Timeout timeout) {
  const Time deadline = deadline_after(timeout);
  const Descriptor socket{
      must(::socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), "socket")};
  const InfoSocketName name{node};
  // EAGAIN is a full backlog, which a node that is stopped has sooner or later.
  if (::connect(socket.get(), name.get(), name.size()) != 0) {
    cannot_read(node, errno == EAGAIN ? ETIMEDOUT : errno);
  }
  if (!is_same_user(socket)) cannot_read(node, EACCES);

  std::vector<std::byte> answer;
  std::array<std::byte, 16384> part;
  while (const ssize_t size = ::recv(socket.get(), part.data(), part.size(), 0)) {
    if (size > 0) {
      answer.insert(answer.end(), part.begin(), part.begin() + size);
      continue;
    }
    if (errno != EAGAIN) cannot_read(node, errno);
    if (Clock::now() >= deadline) cannot_read(node, ETIMEDOUT);
    std::array readable{pollfd{socket.get(), POLLIN}};
    poll_until(readable, deadline);
  }
  std::optional<Snapshot> snapshot = decode_snapshot(answer);
  if (!snapshot) cannot_read(node, EPROTO);
  return std::move(*snapshot);
}

}  // namespace iwarp::rds
