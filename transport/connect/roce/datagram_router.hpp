// Keeps one sink for each pair of a source address and a peer's listener, for all UD queue pairs.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "transport/channels/datagram/multicast.hpp"
#include "transport/channels/datagram/sender.hpp"
#include "transport/connect/roce/rendezvous.hpp"

namespace iwarp::connect {

class DatagramRouter final : public channels::Router {
 public:
  DatagramRouter(std::weak_ptr<RoceRendezvous> rendezvous, std::shared_ptr<GidTable> gids)
      : rendezvous_{std::move(rendezvous)}, gids_{std::move(gids)} {}

  std::shared_ptr<channels::Sink> sink_for(const core::Destination& destination) override;

 private:
  std::shared_ptr<channels::Sink> sender_for(const Address& source, const Address& listener);

  using Ip = decltype(Address::ip);
  std::weak_ptr<RoceRendezvous> rendezvous_;
  std::shared_ptr<GidTable> gids_;
  std::mutex mutex_;  // taken after a queue pair's lock
  std::map<std::tuple<Ip, Ip, std::uint16_t>, std::shared_ptr<channels::DatagramSender>> senders_;
  std::size_t senders_at_next_sweep_ = 0;
  std::map<Ip, std::shared_ptr<channels::MulticastSender>> multicast_senders_;
};

}  // namespace iwarp::connect
