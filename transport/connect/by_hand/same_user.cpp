#include "transport/connect/by_hand/same_user.hpp"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <cstring>

#include "transport/system/descriptor.hpp"

namespace iwarp::connect {

bool peer_is_same_user(const Address& local, const Address& remote) {
  struct Question {
    nlmsghdr header;
    inet_diag_req_v2 body;
  } question{{.nlmsg_len = sizeof question,
              .nlmsg_type = SOCK_DIAG_BY_FAMILY,
              .nlmsg_flags = NLM_F_REQUEST},
             {.sdiag_family =
                  static_cast<__u8>(local.family == Address::Family::ipv4 ? AF_INET : AF_INET6),
              .sdiag_protocol = IPPROTO_TCP,
              .id = {.idiag_sport = htons(remote.port),
                     .idiag_dport = htons(local.port),
                     .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  std::memcpy(question.body.id.idiag_src, remote.ip.data(), remote.ip.size());
  std::memcpy(question.body.id.idiag_dst, local.ip.data(), local.ip.size());

  struct Answer {
    nlmsghdr header;
    inet_diag_msg body;
  } answer{};
  const Descriptor kernel{
      ::socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG)};
  // With no such connection the kernel may answer with a listener, or one in TIME_WAIT with uid 0.
  return ::send(kernel.get(), &question, sizeof question, 0) == sizeof question &&
         ::recv(kernel.get(), &answer, sizeof answer, 0) == sizeof answer &&
         answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
         answer.body.idiag_state == TCP_ESTABLISHED && answer.body.idiag_uid == ::geteuid();
}

}  // namespace iwarp::connect
