#include "transport/link/segment/raw_socket.hpp"

#include <netinet/in.h>
#include <sys/socket.h>
// This one needs those above.
#include <linux/errqueue.h>

#include <cstring>

#include "transport/link/segment/filters.hpp"
#include "transport/link/socket.hpp"
#include "transport/system/descriptor_room.hpp"

namespace iwarp::link {
namespace {

constexpr int kPacketsPerTurn = 1024;
constexpr int kReceiveBuffer = 4 << 20;
constexpr std::size_t kLargestPacket = 65535;
constexpr std::size_t kQuotedSize = 8;  // all that ICMP promises: the ports and the sequence number

// A sendmsg() or recvmsg() header with room for an address and ancillary data.
class Message {
 public:
  explicit Message(MutableBytes bytes) : piece_{bytes.data(), bytes.size()} {}
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  ssize_t send(int fd, const Address& destination) {
    peer_ = to_sockaddr(destination);
    return ::sendmsg(fd, &header_, MSG_NOSIGNAL);
  }
  ssize_t receive(int fd, int flags) {
    header_.msg_controllen = control_.size();
    return ::recvmsg(fd, &header_, flags);
  }
  Address peer() const { return from_sockaddr(peer_); }

  template <typename Value>
  void add(int level, int type, const Value& value) {
    auto* entry = reinterpret_cast<cmsghdr*>(&control_.at(header_.msg_controllen));
    *entry = {.cmsg_len = CMSG_LEN(sizeof value), .cmsg_level = level, .cmsg_type = type};
    std::memcpy(CMSG_DATA(entry), &value, sizeof value);
    header_.msg_controllen += CMSG_SPACE(sizeof value);
  }

  template <typename Value>
  std::optional<Value> find(int level, int type) {
    for (cmsghdr* entry = CMSG_FIRSTHDR(&header_); entry != nullptr;
         entry = CMSG_NXTHDR(&header_, entry)) {
      if (entry->cmsg_level != level || entry->cmsg_type != type) continue;
      Value value{};
      std::memcpy(&value, CMSG_DATA(entry), sizeof value);
      return value;
    }
    return std::nullopt;
  }

 private:
  iovec piece_;
  sockaddr_in6 peer_{};
  alignas(cmsghdr) std::array<std::byte, 256> control_{};
  msghdr header_{.msg_name = &peer_,
                 .msg_namelen = sizeof peer_,
                 .msg_iov = &piece_,
                 .msg_iovlen = 1,
                 .msg_control = control_.data()};
};

// Empty for a broadcast or a multicast, which TCP must ignore.
std::optional<Address> destination_of(Message& message) {
  Address address;
  if (const auto ipv4 = message.find<in_pktinfo>(IPPROTO_IP, IP_PKTINFO)) {
    if (ipv4->ipi_addr.s_addr != ipv4->ipi_spec_dst.s_addr) return std::nullopt;
    address.family = Address::Family::ipv4;
    std::memcpy(address.ip.data(), &ipv4->ipi_addr, sizeof ipv4->ipi_addr);
    return address;
  }
  const auto ipv6 = message.find<in6_pktinfo>(IPPROTO_IPV6, IPV6_PKTINFO);
  if (!ipv6 || IN6_IS_ADDR_MULTICAST(&ipv6->ipi6_addr)) return std::nullopt;
  address.family = Address::Family::ipv6;
  std::memcpy(address.ip.data(), &ipv6->ipi6_addr, sizeof ipv6->ipi6_addr);
  if (IN6_IS_ADDR_LINKLOCAL(&ipv6->ipi6_addr)) address.scope = ipv6->ipi6_ifindex;
  return address;
}

std::optional<Packet> to_segment_packet(Message& message, Bytes bytes) {
  const std::optional<Address> local = destination_of(message);
  Packet packet{.remote = message.peer()};
  if (!local || local->family != packet.remote.family) return std::nullopt;
  // The kernel has checked IPv4's header.
  if (local->family == Address::Family::ipv4) {
    bytes = bytes.subspan(std::size_t{4} * (load_be<std::uint8_t>(bytes, 0) & 0x0FU));
  }
  const auto segment = cm::TcpSegment::parse(bytes);
  if (!segment || segment->header_size > bytes.size() ||
      !cm::has_plausible_checksum(bytes, packet.remote, *local)) {
    return std::nullopt;
  }
  packet.local = *local;
  packet.local.port = segment->destination_port;
  packet.remote.port = segment->source_port;
  packet.bytes.assign(bytes.begin(), bytes.end());
  return packet;
}

std::optional<Packet> to_error_packet(Message& message, Bytes quoted) {
  auto report = message.find<sock_extended_err>(IPPROTO_IP, IP_RECVERR);
  if (!report) report = message.find<sock_extended_err>(IPPROTO_IPV6, IPV6_RECVERR);
  // A smaller path MTU is no failure, and the kernel has taken note of it.
  if (!report || report->ee_errno == 0 || report->ee_errno == EMSGSIZE ||
      quoted.size() < kQuotedSize) {
    return std::nullopt;
  }
  Packet packet{.local = {.port = load_be<std::uint16_t>(quoted, 0)},
                .remote = message.peer(),
                .error = static_cast<int>(report->ee_errno),
                .bytes = {quoted.begin(), quoted.begin() + kQuotedSize}};
  packet.remote.port = load_be<std::uint16_t>(quoted, 2);
  return packet;
}

}  // namespace

RawSocket::RawSocket(Address::Family family)
    : family_{family},
      fd_{lasting_descriptor(::socket(family == Address::Family::ipv4 ? AF_INET : AF_INET6,
                                      SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, IPPROTO_TCP),
                             "cannot open a raw socket")},
      buffer_(kLargestPacket) {
  attach_filter(fd(), drop_everything());
  const auto set = [this](int level, int name, int value) {
    return ::setsockopt(fd(), level, name, &value, sizeof value);
  };
  // In a user namespace only the second is allowed, and is cut to the system's limit.
  if (set(SOL_SOCKET, SO_RCVBUFFORCE, kReceiveBuffer) < 0)
    set(SOL_SOCKET, SO_RCVBUF, kReceiveBuffer);
  const bool is_ipv4 = family == Address::Family::ipv4;
  const int level = is_ipv4 ? IPPROTO_IP : IPPROTO_IPV6;
  checked(set(level, is_ipv4 ? IP_PKTINFO : IPV6_RECVPKTINFO, 1), "setsockopt");
  checked(set(level, is_ipv4 ? IP_RECVERR : IPV6_RECVERR, 1), "setsockopt");
  // For passing the peer's segments on to our own kernel, under the peer's address.
  checked(set(level, is_ipv4 ? IP_TRANSPARENT : IPV6_TRANSPARENT, 1), "setsockopt");
}

void RawSocket::send(const cm::TcpSegment& segment, const Address& source, Address destination,
                     std::uint8_t tos) const {
  std::vector<std::byte> bytes = segment.emit(source, destination);
  Message message{bytes};
  if (family_ == Address::Family::ipv4) {
    in_pktinfo from{};
    std::memcpy(&from.ipi_spec_dst, source.ip.data(), sizeof from.ipi_spec_dst);
    message.add(IPPROTO_IP, IP_PKTINFO, from);
    message.add(IPPROTO_IP, IP_TOS, int{tos});
  } else {
    message.add(IPPROTO_IPV6, IPV6_PKTINFO,
                in6_pktinfo{to_sockaddr(source).sin6_addr, source.scope});
    message.add(IPPROTO_IPV6, IPV6_TCLASS, int{tos});
  }
  destination.port = 0;  // to a raw socket it would mean the protocol
  // The first try may only have collected an ICMP error about some other segment.
  if (message.send(fd(), destination) < 0 && errno != EPERM) message.send(fd(), destination);
}

bool RawSocket::receive(std::vector<Packet>& packets) {
  int left = kPacketsPerTurn;
  for (const Queue queue : {Queue::errors, Queue::segments}) {
    while (receive_one(queue, packets)) {
      if (--left == 0) return false;
    }
  }
  return true;
}

bool RawSocket::receive_one(Queue queue, std::vector<Packet>& packets) {
  Message message{buffer_};
  const ssize_t size = message.receive(fd(), queue == Queue::errors ? MSG_ERRQUEUE : 0);
  // Any other failure announces an ICMP error, which is in its own queue too.
  if (size < 0) return errno != EAGAIN;
  const Bytes bytes = Bytes{buffer_}.first(size);
  auto packet =
      queue == Queue::errors ? to_error_packet(message, bytes) : to_segment_packet(message, bytes);
  if (packet) packets.push_back(std::move(*packet));
  return true;
}

}  // namespace iwarp::link
