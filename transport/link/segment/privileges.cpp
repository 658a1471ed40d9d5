#include "transport/link/segment/privileges.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "transport/system/descriptor.hpp"

namespace iwarp::link {
namespace {

// Capabilities count only over the network namespace's owner, so the way to know is to try.
bool may_open_raw_sockets() {
  const Descriptor raw{::socket(AF_INET, SOCK_RAW | SOCK_CLOEXEC, IPPROTO_RAW)};
  return raw || errno != EPERM;
}

bool may_repair_sockets() {
  const Descriptor tcp{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const int on = TCP_REPAIR_ON;
  return ::setsockopt(tcp.get(), IPPROTO_TCP, TCP_REPAIR, &on, sizeof on) == 0 || errno != EPERM;
}

}  // namespace

void require_segment_privileges() {
  std::string missing = may_open_raw_sockets() ? "" : "CAP_NET_RAW";
  if (!may_repair_sockets()) missing += missing.empty() ? "CAP_NET_ADMIN" : " and CAP_NET_ADMIN";
  if (missing.empty()) return;
  throw_error(EPERM, "the segment handshake lacks " + missing +
                         " (run as root, or without root in a network namespace of your own: "
                         "`unshare -rn`, then `ip link set lo up`)");
}

}  // namespace iwarp::link
