// An ordinary blocking TCP socket on the IPv4 loopback address, as the segment link's peer.
#pragma once

#include <netinet/tcp.h>

#include "tests/cm/hex.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::test {

// Revision 1 with CRCs and no private data.
Buffer plain_request();
Buffer plain_reply();

class PlainPeer {
 public:
  // Port 0 picks a free one.
  explicit PlainPeer(std::uint16_t port = 0);

  std::uint16_t port() const;
  int fd() const { return fd_.get(); }

  void connect(std::uint16_t port) const;
  void listen() const;
  PlainPeer accept() const;

  void send(Bytes bytes) const;
  // Less only if the stream ends.
  Buffer receive(std::size_t size) const;
  // Reads to the end: 0 for a FIN, or an errno value.
  int end() const;
  void send_fin() const;
  void reset();

  // Its kernel drops segments with any of these TH_* flags.
  void ignore(std::uint8_t flags) const;
  bool is_closed() const;

 private:
  explicit PlainPeer(Descriptor fd);

  Descriptor fd_;
};

}  // namespace iwarp::test
