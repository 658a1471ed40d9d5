// A device with a network: its options, and what its connections and listeners share.
#pragma once

#include <memory>
#include <vector>

#include "iwarp/options.hpp"
#include "transport/connect/by_hand/rendezvous.hpp"
#include "transport/connect/outages.hpp"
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
  ~NetworkDevice();

  const Options& options() const { return options_; }
  const Settings& settings() const { return settings_; }
  // Made at the first use, and again in a forked child.
  Rendezvous& rendezvous();

 private:
  Options options_;
  Settings settings_;
  std::shared_ptr<Outages> outages_;  // null unless a fault hits the device

  ForkSafeMutex mutex_{ForkStage::rendezvous};
  // Those before the last are an ancestor's, whose locks may be held by threads that are not here.
  std::vector<std::shared_ptr<Rendezvous>> rendezvous_;
};

}  // namespace iwarp::connect
