#include "tests/transport/rds/raw_node.hpp"

#include "tests/support/wait.hpp"
#include "transport/rds/protocol/congestion_map.hpp"

namespace iwarp::test {
namespace {

ibv_wc next_completion(ibv_cq* cq) {
  ibv_wc completion{};
  if (!wait_until([&] { return ibv_poll_cq(cq, 1, &completion) == 1; })) {
    throw std::runtime_error{"no completion came"};
  }
  return completion;
}

rdma_conn_param parameters_with(Bytes private_data) {
  return {private_data.data(), static_cast<std::uint8_t>(private_data.size()), 1, 1};
}

}  // namespace

RawNode::~RawNode() {
  if (region_ == nullptr) return;
  rdma_destroy_qp(id_);
  ibv_dereg_mr(region_);
}

ibv_sge RawNode::slot(std::size_t index, std::size_t length) {
  return {reinterpret_cast<std::uintptr_t>(&slots_.at(index * kSlotSize)),
          static_cast<std::uint32_t>(length), region_->lkey};
}

void RawNode::create_queues(rdma_cm_id* id) {
  id_ = id;
  ibv_qp_init_attr attributes{.cap = {1, kReceives, 1, 1}, .qp_type = IBV_QPT_RC, .sq_sig_all = 1};
  must(rdma_create_qp(id, nullptr, &attributes));
  region_ =
      must(ibv_reg_mr(id->pd, slots_.data(), slots_.size(), unsigned{IBV_ACCESS_LOCAL_WRITE}));
  for (std::size_t index = 0; index < kReceives; ++index) {
    ibv_sge room = slot(index, kSlotSize);
    ibv_recv_wr request{.wr_id = index, .sg_list = &room, .num_sge = 1};
    ibv_recv_wr* bad = nullptr;
    must(ibv_post_recv(id->qp, &request, &bad));
  }
}

std::optional<rds::Rejection> RawNode::call(const Address& node, Bytes private_data) {
  channel_.resolve(node.port);
  create_queues(channel_.id);
  rdma_conn_param parameters = parameters_with(private_data);
  must(rdma_connect(id_, &parameters));
  const Event answer = channel_.next_event();
  if (answer.type == RDMA_CM_EVENT_ESTABLISHED) return std::nullopt;
  const auto rejection = rds::parse_rejection(std::as_bytes(std::span{answer.private_data}));
  if (!rejection) throw std::runtime_error{"the node gave no reason for its refusal"};
  return rejection;
}

void RawNode::come_up(const Address& node) {
  if (const auto rejection = call(node)) throw std::runtime_error{name_of(*rejection)};
  send_map();
}

void RawNode::listen() const {
  sockaddr_in address = loopback(greeting.sender.port);
  must(rdma_bind_addr(channel_.id, reinterpret_cast<sockaddr*>(&address)));
  must(rdma_listen(channel_.id, 1));
}

void RawNode::await_request() { channel_.expect(RDMA_CM_EVENT_CONNECT_REQUEST); }

void RawNode::accept(Bytes private_data) {
  create_queues(channel_.requests.back());
  rdma_conn_param parameters = parameters_with(private_data);
  must(rdma_accept(id_, &parameters));
  channel_.expect(RDMA_CM_EVENT_ESTABLISHED);
}

void RawNode::reject(rds::Rejection rejection) {
  const auto data = emit_rejection(rejection);
  must(rdma_reject(channel_.requests.back(), data.data(), data.size()));
}

// Whether it succeeds does not matter: the node may have hung up already.
void RawNode::send_frame(Bytes frame) {
  std::ranges::copy(frame, &slots_.at(kReceives * kSlotSize));
  ibv_sge source = slot(kReceives, frame.size());
  ibv_send_wr request{.sg_list = &source, .num_sge = 1, .opcode = IBV_WR_SEND};
  ibv_send_wr* bad = nullptr;
  must(ibv_post_send(id_->qp, &request, &bad));
  next_completion(id_->send_cq);
}

void RawNode::send(const rds::Header& header, Bytes fragment) {
  std::vector<std::byte> frame(rds::kHeaderSize);
  header.emit(frame);
  frame.insert(frame.end(), fragment.begin(), fragment.end());
  send_frame(frame);
}

void RawNode::send_map() {
  const std::vector<std::byte> map(rds::CongestionMap::kSize);
  send({.length = rds::CongestionMap::kSize, .congestion_map = true}, map);
}

rds::Header RawNode::next_message() {
  for (;;) {
    const ibv_wc completion = next_completion(id_->recv_cq);
    if (completion.status != IBV_WC_SUCCESS) throw std::runtime_error{"the connection has ended"};
    const auto header = rds::Header::parse(Bytes{slots_}.subspan(completion.wr_id * kSlotSize));
    if (header.sequence != 0) return header;
  }
}

}  // namespace iwarp::test
