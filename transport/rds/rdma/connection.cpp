#include "transport/rds/rdma/connection.hpp"

#include <new>

#include "trace/id_addresses.hpp"

namespace iwarp::rds {
namespace {

constexpr int kResolveTimeoutMs = 5000;
// Requests that one call posts.
constexpr std::size_t kChainLength = 64;

// We make no Reads, but a device may make one as its ready-to-receive message. The retry counts
// matter on InfiniBand alone.
rdma_conn_param parameters_with(Bytes private_data) {
  return {.private_data = private_data.data(),
          .private_data_len = static_cast<std::uint8_t>(private_data.size()),
          .responder_resources = 1,
          .initiator_depth = 1,
          .retry_count = 7,
          .rnr_retry_count = 7};
}

}  // namespace

void reject_request(rdma_cm_id& id, Rejection rejection) {
  const auto data = emit_rejection(rejection);
  rdma_reject(&id, data.data(), data.size());
}

trace::TraceId trace_id_of(const rdma_cm_id& id, Connection::Number number) {
  return {number, trace::local_address(id), trace::remote_address(id)};
}

Connection::Connection(CmId id, Number number) : id_{std::move(id)}, number_{number} {
  id_->context = reinterpret_cast<void*>(number_);
}

Connection::~Connection() {
  if (id_->qp != nullptr) rdma_destroy_qp(id_.get());
}

trace::TraceId Connection::trace_id() const { return trace_id_of(*id_, number_); }

void Connection::resolve_address(Address from, const Address& to) {
  from.port = 0;
  must(rdma_resolve_addr(id_.get(), SocketAddress{from}.get(), SocketAddress{to}.get(),
                         kResolveTimeoutMs),
       "rdma_resolve_addr");
}

void Connection::resolve_route() {
  must(rdma_resolve_route(id_.get(), kResolveTimeoutMs), "rdma_resolve_route");
}

std::uint32_t Connection::create_queues(std::shared_ptr<Device> device, RingShare::Size size) {
  device_ = std::move(device);
  const Rings rings = share_.emplace(device_->options(), size).rings();
  send_depth_ = rings.send;
  receive_depth_ = rings.receive;
  signal_interval_ = std::max(send_depth_ / 2, 1U);

  const std::size_t count = send_depth_ + receive_depth_;
  slots_.reset(new (std::nothrow) Slot[count]);
  if (!slots_) throw CallFailed{"malloc", ENOMEM};
  region_.reset(must(ibv_reg_mr(device_->domain(), slots_.get(), count * sizeof(Slot),
                                unsigned{IBV_ACCESS_LOCAL_WRITE}),
                     "ibv_reg_mr"));

  ibv_qp_init_attr attributes{.send_cq = device_->completion_queue(),
                              .recv_cq = device_->completion_queue(),
                              .cap = {.max_send_wr = send_depth_,
                                      .max_recv_wr = receive_depth_,
                                      .max_send_sge = 1,
                                      .max_recv_sge = 1},
                              .qp_type = IBV_QPT_RC};
  must(rdma_create_qp(id_.get(), device_->domain(), &attributes), "rdma_create_qp");
  return refill();
}

void Connection::connect(const Greeting& request) {
  const std::vector<std::byte> data = request.emit();
  rdma_conn_param parameters = parameters_with(data);
  must(rdma_connect(id_.get(), &parameters), "rdma_connect");
}

void Connection::accept(const Greeting& reply) {
  const std::vector<std::byte> data = reply.emit();
  rdma_conn_param parameters = parameters_with(data);
  must(rdma_accept(id_.get(), &parameters), "rdma_accept");
}

void Connection::reject(Rejection rejection) { reject_request(*id_, rejection); }

void Connection::disconnect() { rdma_disconnect(id_.get()); }

ibv_sge Connection::slice_of(const Slot& slot, std::size_t length) const {
  return {reinterpret_cast<std::uintptr_t>(&slot), static_cast<std::uint32_t>(length),
          region_->lkey};
}

bool Connection::transmit(Session& session) {
  for (;;) {
    const auto room =
        std::min<std::size_t>(send_depth_ - (sends_posted_ - sends_done_), kChainLength);
    if (room == 0) return false;
    if (post_sends(session, room) < room) return true;
  }
}

std::size_t Connection::post_sends(Session& session, std::size_t most) {
  std::array<ibv_sge, kChainLength> slices;
  std::array<ibv_send_wr, kChainLength> chain;
  std::size_t count = 0;
  for (; count < most; ++count) {
    Slot& slot = send_slot(sends_posted_);
    const std::size_t length = session.emit(slot.bytes);
    if (length == 0) break;
    const bool is_signalled = ++sends_posted_ % signal_interval_ == 0;
    slices[count] = slice_of(slot, length);
    chain[count] = {.wr_id = number_ << 1 | 1,
                    .sg_list = &slices[count],
                    .num_sge = 1,
                    .opcode = IBV_WR_SEND,
                    .send_flags = bit_if<unsigned>(is_signalled, IBV_SEND_SIGNALED)};
    if (count != 0) chain[count - 1].next = &chain[count];
  }
  ibv_send_wr* refused = nullptr;
  if (count != 0) must_be_zero(ibv_post_send(id_->qp, chain.data(), &refused), "ibv_post_send");
  return count;
}

Bytes Connection::receive_completed(const ibv_wc& completion) {
  return Bytes{receive_slot(receives_done_++).bytes}.first(completion.byte_len);
}

std::uint32_t Connection::refill() {
  const std::uint64_t before = receives_posted_;
  std::array<ibv_sge, kChainLength> slices;
  std::array<ibv_recv_wr, kChainLength> chain;
  while (const std::size_t count = std::min<std::size_t>(
             receives_done_ + receive_depth_ - receives_posted_, kChainLength)) {
    for (std::size_t index = 0; index < count; ++index) {
      slices[index] = slice_of(receive_slot(receives_posted_++), kMaxFrameSize);
      chain[index] = {.wr_id = number_ << 1,
                      .next = index + 1 < count ? &chain[index + 1] : nullptr,
                      .sg_list = &slices[index],
                      .num_sge = 1};
    }
    ibv_recv_wr* refused = nullptr;
    must_be_zero(ibv_post_recv(id_->qp, chain.data(), &refused), "ibv_post_recv");
  }
  return static_cast<std::uint32_t>(receives_posted_ - before);
}

}  // namespace iwarp::rds
