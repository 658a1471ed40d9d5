// Takes the SYNs for a listening port from the switchboards. The owner does the locking.
#pragma once

#include <list>

#include "transport/link/segment/switchboard.hpp"
#include "transport/link/socket.hpp"

namespace iwarp::link {

class SegmentListener {
 public:
  using Switchboards = std::function<std::shared_ptr<Switchboard>(Address::Family)>;

  // Before `socket` listens. It then keeps the port, and the kernel ignores SYNs for it but still
  // resets segments that belong to no connection.
  SegmentListener(const Socket& socket, const Switchboards& switchboards,
                  const std::function<void()>& wake);

  // A held socket and its SYN. Empty if nobody is waiting. If it throws, the SYN is kept.
  std::optional<Socket::Accepted> accept();

 private:
  std::optional<Socket::Accepted> hold(const Packet& packet) const;

  std::uint8_t tos_;
  std::list<Line> lines_;  // two for a dual-stack listener
  std::optional<Packet> next_;
};

}  // namespace iwarp::link
