// A device with a network: its options, and what its connections and listeners share.
#pragma once

#include <memory>
#include <vector>

#include "iwarp/options.hpp"
#include "transport/connect/by_hand/iwarp_rendezvous.hpp"
#include "transport/connect/live/server.hpp"
#include "transport/connect/live/snapshot_builder.hpp"
#include "transport/connect/outages.hpp"
#include "transport/connect/roce/rendezvous.hpp"
#include "transport/connect/settings.hpp"
#include "transport/core/device.hpp"

namespace iwarp::connect {

class NetworkDevice final : public core::Device,
                            public std::enable_shared_from_this<NetworkDevice> {
 public:
  // The part that rdma-core's interface has in faults and snapshots.
  struct Hooks {
    Outages::Observer on_outage;
    std::function<void()> on_failing_call;  // the plan has a new one
    std::function<void(status::Snapshot&)> describe;
  };

  // Throws if the options are wrong.
  explicit NetworkDevice(const Options& options, Hooks hooks = {},
                         std::uint32_t first_number = kLowestNumber);
  NetworkDevice(const NetworkDevice&) = delete;
  NetworkDevice& operator=(const NetworkDevice&) = delete;
  ~NetworkDevice() override;

  const Options& options() const { return options_; }
  const Settings& settings() const { return settings_; }

  // As QueuePair::modify(), but it also connects a queue pair to the peer that it names.
  void modify(core::QueuePair& queue_pair, const ibv_qp_attr& given, int mask);
  void disconnected(std::uint32_t number) override { rendezvous().forget(number); }
  std::optional<Address> listener_of_peer(std::uint32_t number) {
    return rendezvous().listener_of_peer(number);
  }

  // From now on `iwarp status` and `iwarp fault` reach this process. Making a queue pair does it
  // too.
  void answer_commands();

  // For iwarp0 alone. A forked child gets a new one.
  const Identity& identity() { return static_cast<IwarpRendezvous&>(rendezvous()).identity(); }
  // For roce0 alone.
  GidTable& gids() { return *gids_; }
  RoceRendezvous& roce() { return static_cast<RoceRendezvous&>(rendezvous()); }

 private:
  struct Commands {
    std::mutex mutex;  // taken first of all
    SnapshotBuilder survey;
  };

  // Returns how many connections took each. Adds none if it throws.
  std::vector<std::uint64_t> inject(const std::string& specs);
  Status choose_status(const core::Context& context, bool is_receive) override;
  std::uint32_t propose_number() override;
  // Made at the first use, and again in a forked child.
  Rendezvous& rendezvous();

  Options options_;
  Hooks hooks_;
  Settings settings_;
  std::shared_ptr<GidTable> gids_;
  std::shared_ptr<Outages> outages_;  // null unless a fault hits the device

  ForkSafeMutex mutex_{ForkStage::rendezvous};
  // Those before the last are an ancestor's, whose locks may be held by threads that are not here.
  std::vector<std::shared_ptr<Rendezvous>> rendezvous_;
  std::shared_ptr<StatusServer> server_;
  std::shared_ptr<Commands> commands_;
};

}  // namespace iwarp::connect
