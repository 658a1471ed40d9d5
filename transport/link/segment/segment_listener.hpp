// Takes the SYNs for a listening port from the demultiplexers. The owner does the locking.
#pragma once

#include <list>

#include "transport/link/segment/demultiplexer.hpp"
#include "transport/link/socket.hpp"

namespace iwarp::link {

class SegmentListener {
 public:
  using Demultiplexers = std::function<std::shared_ptr<Demultiplexer>(Address::Family)>;

  // Before `socket` listens. It then keeps the port, and the kernel ignores SYNs for it but still
  // resets segments that belong to no connection.
  SegmentListener(const Socket& socket, const Demultiplexers& demultiplexers,
                  const std::function<void()>& wake);

  // A held socket and its SYN. Empty if nobody is waiting. If it throws, the SYN is kept.
  std::optional<Socket::Accepted> accept();

 private:
  std::optional<Socket::Accepted> hold(const Packet& packet) const;

  std::uint8_t tos_;
  std::list<Flow> flows_;  // two for a dual-stack listener
  std::optional<Packet> next_;
};

}  // namespace iwarp::link
