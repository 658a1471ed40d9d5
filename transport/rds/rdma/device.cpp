#include "transport/rds/rdma/device.hpp"

#include "trace/rds_events.hpp"
#include "transport/rds/rdma/ring_share.hpp"

namespace iwarp::rds {

Device::Device(ibv_context* context, const NodeOptions& wanted, const Address& node)
    : trace_id_{.local_node = node},
      name_{ibv_get_device_name(context->device)},
      options_{fit(context, wanted)},
      events_{must(ibv_open_device(context->device), "ibv_open_device")},
      domain_{must(ibv_alloc_pd(context), "ibv_alloc_pd")},
      channel_{must(ibv_create_comp_channel(context), "ibv_create_comp_channel")} {
  const std::uint32_t depth = RingShare::most_frames(options_);
  completions_.reset(
      must(ibv_create_cq(context, static_cast<int>(depth), nullptr, channel_.get(), 0),
           "ibv_create_cq"));
  make_non_blocking(event_fd());
  make_non_blocking(completion_fd());
  arm();
  trace::rds::device(trace_id_, name_.c_str(), "opened");
}

Device::~Device() { trace::rds::device(trace_id_, name_.c_str(), "closed"); }

NodeOptions Device::fit(ibv_context* context, const NodeOptions& wanted) const {
  ibv_device_attr limits{};
  must_be_zero(ibv_query_device(context, &limits), "ibv_query_device");
  const NodeOptions granted = clamped(wanted, {static_cast<std::uint32_t>(limits.max_qp),
                                               static_cast<std::uint32_t>(limits.max_qp_wr),
                                               static_cast<std::uint32_t>(limits.max_cqe)});
  const auto report = [&](const char* name, std::uint32_t NodeOptions::* tunable) {
    if (granted.*tunable == wanted.*tunable) return;
    trace::rds::clamp(trace_id_, name_.c_str(), name, wanted.*tunable, granted.*tunable);
  };
  report("send_depth", &NodeOptions::send_depth);
  report("receive_depth", &NodeOptions::receive_depth);
  report("max_peers", &NodeOptions::max_peers);
  return granted;
}

std::span<ibv_wc> Device::poll(std::span<ibv_wc> room) const {
  const int count = ibv_poll_cq(completions_.get(), static_cast<int>(room.size()), room.data());
  if (count < 0) throw CallFailed{"ibv_poll_cq", EIO};
  return room.first(count);
}

void Device::arm() const {
  ibv_cq* notified = nullptr;
  void* context = nullptr;
  while (ibv_get_cq_event(channel_.get(), &notified, &context) == 0) ibv_ack_cq_events(notified, 1);
  must_be_zero(ibv_req_notify_cq(completions_.get(), 0), "ibv_req_notify_cq");
}

std::optional<ibv_event_type> Device::next_event() const {
  ibv_async_event event{};
  if (ibv_get_async_event(events_.get(), &event) != 0) return std::nullopt;
  const ibv_event_type type = event.event_type;
  ibv_ack_async_event(&event);
  return type;
}

}  // namespace iwarp::rds
