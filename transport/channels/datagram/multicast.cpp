#include "transport/channels/datagram/multicast.hpp"

#include <algorithm>
#include <array>

#include "cm/internet_checksum.hpp"
#include "cm/special_addresses.hpp"
#include "transport/channels/datagram/channel.hpp"

namespace iwarp::channels {
namespace {

constexpr std::uint16_t kMulticastPort = 4792;  // next to RoCE's own
constexpr int kMulticastsPerTurn = 256;
constexpr int kMulticastBuffer = 8 << 20;  // the kernel lowers it to its own limit

// One more than a datagram takes, so that a longer one is not cut to fit.
using MulticastBytes = std::array<std::byte, wire::DatagramHeader::kSize + wire::kMaxDatagram + 1>;

Address loopback_interface() { return loopback_like({.family = Address::Family::ipv4}); }

// In the range that is scoped to an organisation (RFC 2365).
Address group_for(const wire::Gid& gid) {
  const std::uint16_t hash = ones_complement_sum(std::as_bytes(std::span{gid}));
  return {.family = Address::Family::ipv4,
          .ip = {239, 193, static_cast<std::uint8_t>(hash >> 8), static_cast<std::uint8_t>(hash)},
          .port = kMulticastPort};
}

}  // namespace

MulticastSender::MulticastSender(const Address& source) {
  sockets_.push_back(link::UdpSocket::sending_to_groups(loopback_interface()));
  if (source.family == Address::Family::ipv4 && !is_loopback(source))
    sockets_.push_back(link::UdpSocket::sending_to_groups(source));
}

Sink::Result MulticastSender::send(const wire::DatagramHeader& header,
                                   const core::ResolvedList& payload,
                                   const std::weak_ptr<core::Channel>& /*sender*/) {
  if (header.destination != wire::kMulticastQueuePair) return Result::dropped;
  MulticastBytes bytes;
  auto* end = std::ranges::copy(header.emit(), bytes.data()).out;
  for (const core::Resolved& part : payload) end = std::ranges::copy(part.memory, end).out;
  Result result = Result::sent;
  for (const link::UdpSocket& socket : sockets_) {
    if (socket.send({bytes.data(), end}, group_for(header.route.destination)) != 0)
      result = Result::dropped;
  }
  return result;
}

std::shared_ptr<MulticastGroup> MulticastGroup::start(const wire::Gid& gid) {
  auto group = std::make_shared<MulticastGroup>(gid);
  const std::scoped_lock lock{group->mutex_};
  group->registration_.start_on(group, group->socket_.fd());
  return group;
}

MulticastGroup::MulticastGroup(const wire::Gid& gid)
    : gid_{gid}, socket_{link::UdpSocket::for_group(group_for(gid), kMulticastBuffer)} {
  if (const int error = socket_.join(group_for(gid), loopback_interface()))
    throw_error(error, "cannot join a multicast group on loopback");
}

// Where that fails, the group still has this host.
void MulticastGroup::also_hear(const Address& interface) {
  const std::scoped_lock lock{mutex_};
  if (interface.family != Address::Family::ipv4) return;
  const int error = socket_.join(group_for(gid_), interface);
  if (error != 0 && error != EADDRINUSE) trace::socket_error({.local = interface}, "join", error);
}

void MulticastGroup::attach(core::QueuePair& queue_pair) {
  const std::scoped_lock lock{mutex_};
  auto member = queue_pair.shared_from_this();
  if (std::ranges::find(members_, member) == members_.end()) members_.push_back(std::move(member));
}

bool MulticastGroup::detach(const core::QueuePair& queue_pair) {
  const std::scoped_lock lock{mutex_};
  const bool was_member = std::erase(members_, queue_pair.shared_from_this()) != 0;
  if (members_.empty()) stop();
  return was_member;
}

bool MulticastGroup::is_empty() {
  const std::scoped_lock lock{mutex_};
  return members_.empty();
}

void MulticastGroup::service(bool /*hung_up*/) {
  const std::scoped_lock lock{mutex_};
  MulticastBytes bytes;
  for (int turn = 0; turn < kMulticastsPerTurn; ++turn) {
    const link::UdpSocket::Received received = socket_.receive(bytes);
    if (received.error != 0) return;
    const auto datagram = wire::Datagram::parse(received.bytes);
    if (!datagram || datagram->header.route.destination != gid_) continue;
    for (const auto& member : members_) deliver_datagram(*member, *datagram, nullptr);
  }
  registration_.waker().wake();
}

void MulticastGroup::close_at_exit(bool /*is_final*/) {
  const std::scoped_lock lock{mutex_};
  stop();
}

void MulticastGroup::stop() {
  registration_.stop();
  socket_ = link::UdpSocket{};
}

}  // namespace iwarp::channels
