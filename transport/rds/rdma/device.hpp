// An open RDMA device: the domain and the one completion queue that a node's connections share.
#pragma once

#include <optional>

#include "iwarp/rds.hpp"
#include "trace/rds_label.hpp"
#include "transport/rds/rdma/handles.hpp"

namespace iwarp::rds {

class Device {
 public:
  // `context` is librdmacm's. Throws CallFailed.
  Device(ibv_context* context, const NodeOptions& wanted, const Address& node);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  const std::string& name() const { return name_; }
  // What was wanted, as far as the device allows.
  const NodeOptions& options() const { return options_; }
  ibv_pd* domain() const { return domain_.get(); }
  ibv_cq* completion_queue() const { return completions_.get(); }

  // These two throw CallFailed. After arm(), the next completion makes the descriptor readable.
  std::span<ibv_wc> poll(std::span<ibv_wc> room) const;
  void arm() const;
  int completion_fd() const { return channel_->fd; }

  std::optional<ibv_event_type> next_event() const;
  int event_fd() const { return events_->async_fd; }

 private:
  NodeOptions fit(ibv_context* context, const NodeOptions& wanted) const;

  trace::RdsTraceId trace_id_;
  std::string name_;
  NodeOptions options_;
  // The whole process shares librdmacm's context, and an event read there is lost to all others.
  // Every context hears of the ports and the device.
  Owned<ibv_context, ibv_close_device> events_;
  Owned<ibv_pd, ibv_dealloc_pd> domain_;
  Owned<ibv_comp_channel, ibv_destroy_comp_channel> channel_;
  Owned<ibv_cq, ibv_destroy_cq> completions_;
};

}  // namespace iwarp::rds
