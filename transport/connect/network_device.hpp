// A device with a network: its options, and what its connections and listeners share.
#pragma once

#include <memory>
#include <vector>

#include "iwarp/options.hpp"
#include "transport/connect/by_hand/iwarp_rendezvous.hpp"
#include "transport/connect/outages.hpp"
#include "transport/connect/roce/rendezvous.hpp"
#include "transport/connect/settings.hpp"
#include "transport/core/device.hpp"

namespace iwarp::connect {

class NetworkDevice final : public core::Device {
 public:
  // Throws if the options are wrong.
  explicit NetworkDevice(const Options& options, Outages::Observer on_outage = {},
                         std::uint32_t first_number = kLowestNumber);
  NetworkDevice(const NetworkDevice&) = delete;
  NetworkDevice& operator=(const NetworkDevice&) = delete;
  ~NetworkDevice() override;

  const Options& options() const { return options_; }
  const Settings& settings() const { return settings_; }

  // As QueuePair::modify(), but it also connects a queue pair to the peer that it names.
  void modify(core::QueuePair& queue_pair, const ibv_qp_attr& given, int mask);
  void disconnected(std::uint32_t number) override { rendezvous().forget(number); }

  // For iwarp0 alone. A forked child gets a new one.
  const Identity& identity() { return static_cast<IwarpRendezvous&>(rendezvous()).identity(); }
  // For roce0 alone.
  GidTable& gids() { return *gids_; }
  RoceRendezvous& roce() { return static_cast<RoceRendezvous&>(rendezvous()); }

 private:
  std::uint32_t propose_number() override;
  // Made at the first use, and again in a forked child.
  Rendezvous& rendezvous();

  Options options_;
  Settings settings_;
  std::shared_ptr<GidTable> gids_;
  std::shared_ptr<Outages> outages_;  // null unless a fault hits the device

  ForkSafeMutex mutex_{ForkStage::rendezvous};
  // Those before the last are an ancestor's, whose locks may be held by threads that are not here.
  std::vector<std::shared_ptr<Rendezvous>> rendezvous_;
};

}  // namespace iwarp::connect
