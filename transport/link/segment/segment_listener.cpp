#include "transport/link/segment/segment_listener.hpp"

#include "transport/link/segment/repair.hpp"
#include "transport/system/random.hpp"

namespace iwarp::link {

SegmentListener::SegmentListener(const Socket& socket, const Demultiplexers& demultiplexers,
                                 const std::function<void()>& wake)
    : tos_{socket.tos()} {
  const Address local = socket.local();
  flows_.emplace_back(demultiplexers(local.family), local, Address{}, wake);
  if (local.family == Address::Family::ipv6 && is_wildcard(local) &&
      socket.get(IPPROTO_IPV6, IPV6_V6ONLY) == 0) {
    const Address ipv4{.family = Address::Family::ipv4, .port = local.port};
    flows_.emplace_back(demultiplexers(ipv4.family), ipv4, Address{}, wake);
  }
  if (const int error = attach_filter(socket.fd(), drop_syns())) {
    throw_error(error, "cannot filter the listener");
  }
}

std::optional<Socket::Accepted> SegmentListener::accept() {
  flows_.splice(flows_.end(), flows_, flows_.begin());  // the families take turns
  for (Flow& flow : flows_) {
    for (;;) {
      if (!next_) next_ = flow.take();
      if (!next_) break;
      auto accepted = hold(*next_);
      next_.reset();
      if (accepted) return accepted;
    }
  }
  return std::nullopt;
}

std::optional<Socket::Accepted> SegmentListener::hold(const Packet& packet) const {
  cm::TcpSegment syn = packet.segment();
  syn.payload = {};
  const Position position{.sending = unpredictable<cm::SequenceNumber>(),
                          .receiving = syn.sequence + 1};
  try {
    return Socket::Accepted{
        hold_connection(packet.local, packet.remote, position, syn.usable_mss(), tos_),
        packet.remote, syn};
  } catch (const std::system_error& error) {
    const int code = error.code().value();
    if (code == EMFILE || code == ENFILE || code == ENOMEM || code == ENOBUFS || code == EPERM)
      throw;
    // A repeated SYN of a connection that exists, or one that cannot be answered.
    return std::nullopt;
  }
}

}  // namespace iwarp::link
