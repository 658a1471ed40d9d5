// Kernel sockets in repair mode (TCP_REPAIR), through which a connection passes to the kernel.
// These throw std::system_error.
#pragma once

#include "cm/tcp_endpoint.hpp"
#include "transport/link/socket.hpp"

namespace iwarp::link {

// The sequence number of the next byte in each direction.
struct Position {
  cm::SequenceNumber sending;
  cm::SequenceNumber receiving;
};

// A socket that is connected without a segment being sent, and drops all that it gets. It keeps
// the kernel from resetting the connection, displaces a TIME_WAIT of the same addresses, and
// closes silently. Fails with EADDRNOTAVAIL if the addresses have a live connection.
Socket hold_connection(const Address& local, const Address& remote, const Position& position,
                       std::uint16_t peer_mss, std::uint8_t tos);

// These are for a held socket.
Position position_of(const Socket& held);
std::uint16_t route_mss(const Socket& held);

// Gives a socket that was held from the first byte on the endpoint's options, windows and bytes,
// and lets segments in.
class Restoration {
 public:
  Restoration(const Socket& held, const cm::TcpEndpoint& endpoint, cm::Time now);
  // Makes it an ordinary socket, whose next byte to read is the endpoint's.
  void finish() const;

 private:
  const Socket& socket_;
  std::size_t read_already_;
  bool missed_an_ack_;
};

}  // namespace iwarp::link
