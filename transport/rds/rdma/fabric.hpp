// A node's way into rdma-core: its rdma_cm channel, its listener, and its device once one is
// needed.
#pragma once

#include <optional>
#include <vector>

#include "transport/rds/protocol/policy.hpp"
#include "transport/rds/rdma/device.hpp"
#include "transport/rds/waiting.hpp"

namespace iwarp::rds {

// A copy of an event that has been acknowledged, so that its id can be destroyed.
struct CmEvent {
  rdma_cm_event_type type;
  int status;
  rdma_cm_id* id;
  std::vector<std::byte> private_data;
};

class Fabric {
 public:
  // Listens. Throws std::system_error.
  Fabric(const Address& address, const NodeOptions& options, Alarm& alarm);

  // With the port that was picked.
  const Address& address() const { return address_; }
  // As far as the device allows, once there is one.
  const NodeOptions& options() const { return device_ ? device_->options() : wanted_; }

  CmId make_id() const;
  std::optional<CmEvent> next_event() const;
  int event_fd() const { return channel_->fd; }

  bool is_listener(const rdma_cm_id* id) const { return id == listener_.get(); }
  // Closes the listener, and keeps trying to open another.
  void listen_anew();
  void stop_listening();
  void on_time(Time now);

  // Opens it if need be. A node has one address, and so one device at a time. Throws CallFailed.
  std::shared_ptr<Device> device_for(ibv_context* context);
  Device* device() const { return device_.get(); }
  // It closes with the last connection that uses it.
  void release_device();
  // Stands for the completion descriptor of whichever device is open.
  int completion_fd() const { return completions_.get(); }

 private:
  void listen();

  Address address_;
  NodeOptions wanted_;
  Alarm& alarm_;
  Owned<rdma_event_channel, rdma_destroy_event_channel> channel_;
  CmId listener_;
  BackOff back_off_{std::random_device{}()};
  Time listen_at_ = kNever;
  Descriptor completions_;
  std::shared_ptr<Device> device_;
};

}  // namespace iwarp::rds
