#include "tools/bench/peer/station.hpp"

#include <cstdint>
#include <stdexcept>
#include <string>

#include "transport/system/descriptor.hpp"

namespace iwarp::tools::bench {
namespace {

constexpr int kResolveTimeoutMs = 2000;
constexpr int kBacklog = 128;

template <typename Object>
Object* created(Object* object, const char* call) {
  if (object == nullptr) throw_error(errno, call);
  return object;
}

}  // namespace

Station::Station(const Part& part, Waiting waiting)
    : part_{part},
      waiting_{waiting},
      channel_{created(rdma_create_event_channel(), "rdma_create_event_channel")} {
  if (!part.is_server) return;
  rdma_cm_id* listener = nullptr;
  checked(rdma_create_id(channel_, &listener, nullptr, RDMA_PS_TCP), "rdma_create_id");
  checked(rdma_bind_addr(listener, reinterpret_cast<sockaddr*>(&part_.address)), "rdma_bind_addr");
  checked(rdma_listen(listener, kBacklog), "rdma_listen");
}

rdma_cm_id* Station::open() {
  rdma_cm_id* id = nullptr;
  if (!part_.is_server) {
    checked(rdma_create_id(channel_, &id, nullptr, RDMA_PS_TCP), "rdma_create_id");
    checked(rdma_resolve_addr(id, nullptr, reinterpret_cast<sockaddr*>(&part_.address),
                              kResolveTimeoutMs),
            "rdma_resolve_addr");
  }
  do {
    id = serve_event();
  } while (id == nullptr);
  if (first_ == nullptr) first_ = id;
  return id;
}

void Station::close() {
  if (!part_.is_server) checked(rdma_disconnect(first_), "rdma_disconnect");
  await_closed(closed_ + 1);
}

void Station::await_closed(int total) {
  while (closed_ < total) serve_event();
}

rdma_cm_id* Station::serve_event() {
  rdma_cm_event* event = nullptr;
  checked(rdma_get_cm_event(channel_, &event), "rdma_get_cm_event");
  rdma_cm_id* const id = event->id;
  const rdma_cm_event_type type = event->event;
  const int status = event->status;
  rdma_ack_cm_event(event);

  rdma_conn_param parameters{.responder_resources = 1, .initiator_depth = 1};
  switch (type) {
    case RDMA_CM_EVENT_ADDR_RESOLVED:
      checked(rdma_resolve_route(id, kResolveTimeoutMs), "rdma_resolve_route");
      return nullptr;
    case RDMA_CM_EVENT_ROUTE_RESOLVED:
      add_queue_pair(id);
      checked(rdma_connect(id, &parameters), "rdma_connect");
      return nullptr;
    case RDMA_CM_EVENT_CONNECT_REQUEST:
      add_queue_pair(id);
      checked(rdma_accept(id, &parameters), "rdma_accept");
      return nullptr;
    case RDMA_CM_EVENT_ESTABLISHED: return id;
    case RDMA_CM_EVENT_DISCONNECTED:
      if (id == first_) first_ = nullptr;
      rdma_destroy_qp(id);
      checked(rdma_destroy_id(id), "rdma_destroy_id");
      ++closed_;
      return nullptr;
    default:
      throw std::runtime_error{rdma_event_str(type) + (", status " + std::to_string(status))};
  }
}

void Station::make_shared_objects(ibv_context* device) {
  domain_ = created(ibv_alloc_pd(device), "ibv_alloc_pd");
  if (waiting_ != Waiting::polling)
    completion_channel_ = created(ibv_create_comp_channel(device), "ibv_create_comp_channel");
  if (waiting_ == Waiting::epoll) epoll_.add(completion_channel_->fd);
  completions_ = created(ibv_create_cq(device, 2 * kQueueDepth, nullptr, completion_channel_, 0),
                         "ibv_create_cq");
  region_ = created(
      ibv_reg_mr(domain_, buffers_.data(), buffers_.size(), unsigned{IBV_ACCESS_LOCAL_WRITE}),
      "ibv_reg_mr");
  room_ = {reinterpret_cast<std::uintptr_t>(buffers_.data()), kMessageSize, region_->lkey};
  message_ = {room_.addr + kMessageSize, kMessageSize, region_->lkey};
  sends_.fill({.sg_list = &message_, .num_sge = 1, .opcode = IBV_WR_SEND});
  receives_.fill({.sg_list = &room_, .num_sge = 1});
  for (int next = 1; next < kLongestBatch; ++next) {
    sends_[next - 1].next = &sends_[next];
    receives_[next - 1].next = &receives_[next];
  }
}

void Station::add_queue_pair(rdma_cm_id* id) {
  if (domain_ == nullptr) make_shared_objects(id->verbs);
  const bool carries_messages = std::exchange(next_carries_messages_, false);
  const std::uint32_t depth = carries_messages ? kQueueDepth : 1;
  ibv_qp_init_attr attributes{
      .send_cq = completions_,
      .recv_cq = completions_,
      .cap = {.max_send_wr = depth, .max_recv_wr = depth, .max_send_sge = 1, .max_recv_sge = 1},
      .qp_type = IBV_QPT_RC,
      .sq_sig_all = 1};
  checked(rdma_create_qp(id, domain_, &attributes), "rdma_create_qp");
  if (!carries_messages) return;
  carrier_ = id->qp;
  for (int posted = 0; posted < kQueueDepth; ++posted) post_receives(1);
}

void Station::open_for_messages() {
  next_carries_messages_ = true;
  open();
}

void Station::post_sends(int count) {
  ibv_send_wr* refused = nullptr;
  if (const int error = ibv_post_send(carrier_, &sends_[kLongestBatch - count], &refused))
    throw_error(error, "ibv_post_send");
}

void Station::post_receives(int count) {
  ibv_recv_wr* refused = nullptr;
  if (const int error = ibv_post_recv(carrier_, &receives_[kLongestBatch - count], &refused))
    throw_error(error, "ibv_post_recv");
}

Completed Station::next_completion() {
  ibv_wc completion;
  while (checked(ibv_poll_cq(completions_, 1, &completion), "ibv_poll_cq") == 0) {
    if (waiting_ != Waiting::polling) wait_for_completions();
  }
  if (completion.status != IBV_WC_SUCCESS)
    throw std::runtime_error{ibv_wc_status_str(completion.status)};
  return completion.opcode == IBV_WC_RECV ? Completed::receive : Completed::send;
}

// After arming, the queue is polled once more before any sleep.
void Station::wait_for_completions() {
  if (std::exchange(is_armed_, true)) {
    if (waiting_ == Waiting::epoll) epoll_.wait();
    ibv_cq* notified = nullptr;
    void* context = nullptr;
    checked(ibv_get_cq_event(completion_channel_, &notified, &context), "ibv_get_cq_event");
    ibv_ack_cq_events(notified, 1);
  }
  if (const int error = ibv_req_notify_cq(completions_, 0)) throw_error(error, "ibv_req_notify_cq");
}

}  // namespace iwarp::tools::bench
