// Multicast datagrams, each in a UDP datagram to an IPv4 group that its MGID hashes to. One copy
// goes to loopback for this host, and one to the source GID's network. Any thread may call these.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "iwarp/address.hpp"
#include "transport/channels/datagram/sink.hpp"
#include "transport/core/queue_pair.hpp"
#include "transport/link/udp_socket.hpp"

namespace iwarp::channels {

class MulticastSender final : public Sink {
 public:
  // Throws if there is no descriptor for it.
  explicit MulticastSender(const Address& source);
  Result send(const wire::DatagramHeader& header, const core::ResolvedList& payload,
              const std::weak_ptr<core::Channel>& sender) override;

 private:
  std::vector<link::UdpSocket> sockets_;
};

// The queue pairs of this process that are attached to one MGID. Its lock is taken before theirs.
class MulticastGroup final : public progress::EventHandler {
 public:
  // It hears loopback alone. Throws if it cannot.
  static std::shared_ptr<MulticastGroup> start(const wire::Gid& gid);
  explicit MulticastGroup(const wire::Gid& gid);

  void also_hear(const Address& interface);
  void attach(core::QueuePair& queue_pair);
  // False if it was not attached. The group stops with its last member.
  bool detach(const core::QueuePair& queue_pair);
  bool is_empty();

  void service(bool hung_up) override;
  void close_at_exit(bool is_final) override;

 private:
  void stop();

  wire::Gid gid_;
  std::mutex mutex_;
  link::UdpSocket socket_;
  progress::Registration registration_;
  std::vector<std::shared_ptr<core::QueuePair>> members_;
};

}  // namespace iwarp::channels
