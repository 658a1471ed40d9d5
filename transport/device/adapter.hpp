// The software adapter: its options, and the name spaces that its objects share.
#pragma once

#include <memory>

#include "iwarp/options.hpp"
#include "transport/device/memory/stag_table.hpp"
#include "transport/device/outages.hpp"
#include "transport/link/settings.hpp"

namespace iwarp::device {

class Adapter {
 public:
  explicit Adapter(const Options& options, Outages::Observer on_outage = {});
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;
  ~Adapter();

  const Options& options() const { return options_; }
  const link::Settings& link_settings() const { return link_settings_; }
  StagTable& stags() { return stags_; }
  // 24 bits wide, as on InfiniBand, whose programs print and pack them so. Unique in the process,
  // since a completion queue knows its queue pairs by number and may serve several adapters.
  static std::uint32_t next_queue_pair_number();

 private:
  Options options_;
  link::Settings link_settings_;
  StagTable stags_;
  std::shared_ptr<Outages> outages_;  // null unless a fault hits the device
};

// A protection domain.
class Domain {
 public:
  explicit Domain(std::shared_ptr<Adapter> adapter) : adapter_{std::move(adapter)} {}

  Adapter& adapter() const { return *adapter_; }

 private:
  std::shared_ptr<Adapter> adapter_;
};

}  // namespace iwarp::device
