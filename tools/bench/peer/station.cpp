#include "tools/bench/peer/station.hpp"

#include <cstdint>
#include <stdexcept>
#include <string>

#include "transport/system/descriptor.hpp"

namespace iwarp::tools::bench {
namespace {

constexpr int kResolveTimeoutMs = 2000;
constexpr int kBacklog = 128;
constexpr int kCompletionQueueSize = 16;

template <typename Object>
Object* created(Object* object, const char* call) {
  if (object == nullptr) throw_error(errno, call);
  return object;
}

}  // namespace

Station::Station(const Part& part)
    : part_{part}, channel_{created(rdma_create_event_channel(), "rdma_create_event_channel")} {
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
  return id;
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
      rdma_destroy_qp(id);
      checked(rdma_destroy_id(id), "rdma_destroy_id");
      ++closed_;
      return nullptr;
    default:
      throw std::runtime_error{rdma_event_str(type) + (", status " + std::to_string(status))};
  }
}

void Station::add_queue_pair(rdma_cm_id* id) {
  if (domain_ == nullptr) {
    domain_ = created(ibv_alloc_pd(id->verbs), "ibv_alloc_pd");
    completions_ = created(ibv_create_cq(id->verbs, kCompletionQueueSize, nullptr, nullptr, 0),
                           "ibv_create_cq");
    region_ = created(
        ibv_reg_mr(domain_, buffers_.data(), buffers_.size(), unsigned{IBV_ACCESS_LOCAL_WRITE}),
        "ibv_reg_mr");
  }
  ibv_qp_init_attr attributes{
      .send_cq = completions_,
      .recv_cq = completions_,
      .cap = {.max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1},
      .qp_type = IBV_QPT_RC,
      .sq_sig_all = 1};
  checked(rdma_create_qp(id, domain_, &attributes), "rdma_create_qp");
  if (std::exchange(next_carries_messages_, false)) {
    carrier_ = id->qp;
    post_receive();
  }
}

rdma_cm_id* Station::open_for_messages() {
  next_carries_messages_ = true;
  return open();
}

void Station::exchange() {
  if (!part_.is_server) post_send();
  await_completion(receives_done_);
  post_receive();
  if (part_.is_server) post_send();
  await_completion(sends_done_);
}

void Station::post_receive() {
  ibv_sge slice{reinterpret_cast<std::uintptr_t>(buffers_.data()), kMessageSize, region_->lkey};
  ibv_recv_wr request{.sg_list = &slice, .num_sge = 1};
  ibv_recv_wr* refused = nullptr;
  if (const int error = ibv_post_recv(carrier_, &request, &refused)) {
    throw_error(error, "ibv_post_recv");
  }
}

void Station::post_send() {
  ibv_sge slice{reinterpret_cast<std::uintptr_t>(&buffers_[kMessageSize]), kMessageSize,
                region_->lkey};
  ibv_send_wr request{.sg_list = &slice, .num_sge = 1, .opcode = IBV_WR_SEND};
  ibv_send_wr* refused = nullptr;
  if (const int error = ibv_post_send(carrier_, &request, &refused)) {
    throw_error(error, "ibv_post_send");
  }
}

void Station::await_completion(int& unclaimed) {
  while (unclaimed == 0) {
    ibv_wc completion;
    if (checked(ibv_poll_cq(completions_, 1, &completion), "ibv_poll_cq") == 0) continue;
    if (completion.status != IBV_WC_SUCCESS) {
      throw std::runtime_error{ibv_wc_status_str(completion.status)};
    }
    ++(completion.opcode == IBV_WC_RECV ? receives_done_ : sends_done_);
  }
  --unclaimed;
}

}  // namespace iwarp::tools::bench
