// RoCE's rdma_cm ports are not TCP's. Whoever has one holds a UDP port for it, and answers there on
// which TCP port it listens. So the kernel settles conflicts, and no daemon is needed.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "transport/link/settings.hpp"
#include "transport/link/udp_socket.hpp"
#include "transport/progress/progress.hpp"

namespace iwarp::link {

// Holds a port until it is destroyed.
class MappedPort {
 public:
  // Port 0 picks a free one. Throws as binding does.
  MappedPort(Address local, PortSpace space, std::optional<bool> ipv6_only);
  MappedPort(const MappedPort&) = delete;
  MappedPort& operator=(const MappedPort&) = delete;
  ~MappedPort();

  std::uint16_t number() const { return number_; }
  // Until then, callers are refused.
  void map_to(std::uint16_t tcp_port);

 private:
  class Answerer;
  std::shared_ptr<Answerer> answerer_;
  std::uint16_t number_;
};

class PortLookup {
 public:
  // Throws if there is no descriptor for it.
  PortLookup(Address local, Address remote, PortSpace space);

  int fd() const { return socket_.fd(); }
  // Returns EINPROGRESS, the error that a connect would get, or 0 once port() is known.
  int advance(progress::Time now);
  progress::Time deadline() const { return next_query_; }
  std::uint16_t port() const { return port_; }

 private:
  UdpSocket socket_;
  Address mapper_;
  PortSpace space_;
  std::uint64_t nonce_;
  progress::Time next_query_{};
  progress::Duration gap_;
  std::uint16_t port_ = 0;
};

}  // namespace iwarp::link
