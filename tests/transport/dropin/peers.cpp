#include "tests/transport/dropin/peers.hpp"

#include <arpa/inet.h>
#include <poll.h>

#include <system_error>

#include "tests/support/wait.hpp"

namespace iwarp::test {
namespace {

bool is_readable(int fd, std::chrono::milliseconds limit) {
  pollfd question{.fd = fd, .events = POLLIN};
  return poll(&question, 1, static_cast<int>(limit.count())) == 1;
}

}  // namespace

void must(int result) {
  if (result != 0) throw std::system_error{result > 0 ? result : errno, std::generic_category()};
}

ibv_context* the_context() {
  static ibv_context* const* const contexts = must(rdma_get_devices(nullptr));
  return *contexts;
}

Queues::Queues(int completions, ibv_srq* shared_receives, ibv_context* context, ibv_qp_type type)
    : pd{must(ibv_alloc_pd(context))},
      channel{must(ibv_create_comp_channel(context))},
      cq{must(ibv_create_cq(context, completions, this, channel, 0))},
      mr{must(ibv_reg_mr(pd, buffer.data(), buffer.size(), kAllAccess))} {
  ibv_qp_init_attr_ex wanted{
      .send_cq = cq,
      .recv_cq = cq,
      .srq = shared_receives,
      .cap = {16, 16, 4, 4, 64},
      .qp_type = type,
      .comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS,
      .pd = pd,
      .send_ops_flags = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM};
  qp = must(ibv_create_qp_ex(context, &wanted));
}

Queues::~Queues() {
  if (qp != nullptr) {
    EXPECT_EQ(ibv_destroy_qp(qp), 0);
  }
  EXPECT_EQ(ibv_dereg_mr(mr), 0);
  EXPECT_EQ(ibv_destroy_cq(cq), 0);
  EXPECT_EQ(ibv_destroy_comp_channel(channel), 0);
  EXPECT_EQ(ibv_dealloc_pd(pd), 0);
}

ibv_sge Queues::slice(std::size_t offset, std::uint32_t length) const {
  return {reinterpret_cast<std::uintptr_t>(&buffer.at(offset)), length, mr->lkey};
}

void Queues::receive(std::uint64_t id, std::size_t offset, std::uint32_t length) const {
  ibv_sge room = slice(offset, length);
  ibv_recv_wr request{.wr_id = id, .sg_list = &room, .num_sge = 1};
  ibv_recv_wr* bad = nullptr;
  must(ibv_post_recv(qp, &request, &bad));
}

void Queues::post(ibv_send_wr request, std::string_view text) const {
  ibv_sge source{reinterpret_cast<std::uintptr_t>(text.data()),
                 static_cast<std::uint32_t>(text.size()), 0};
  request.send_flags |= IBV_SEND_SIGNALED;
  if (!text.empty()) {
    request.sg_list = &source;
    request.num_sge = 1;
    request.send_flags |= IBV_SEND_INLINE;
  }
  ibv_send_wr* bad = nullptr;
  must(ibv_post_send(qp, &request, &bad));
}

void Queues::write(std::string_view text, std::uint64_t address, std::uint32_t key) const {
  post({.opcode = IBV_WR_RDMA_WRITE, .wr = {.rdma = {address, key}}}, text);
}

ibv_wc Queues::next_completion() const {
  ibv_wc completion{};
  if (!wait_until([&] { return ibv_poll_cq(cq, 1, &completion) == 1; }))
    throw std::runtime_error{"no completion came"};
  return completion;
}

ibv_ah_attr by_gid() {
  ibv_ah_attr address{.is_global = 1, .port_num = 1};
  must(ibv_query_gid(the_context(), 1, 0, &address.grh.dgid));
  return address;
}

ibv_ah_attr by_lid() {
  ibv_port_attr port{};
  must(ibv_query_port(the_context(), 1, &port));
  return {.dlid = port.lid, .port_num = 1};
}

int point(const Queues& from, std::uint32_t to, const ibv_ah_attr& address, unsigned access) {
  ibv_qp_attr attributes{.qp_state = IBV_QPS_INIT,
                         .dest_qp_num = to,
                         .qp_access_flags = access,
                         .ah_attr = address,
                         .port_num = 1};
  must(ibv_modify_qp(from.qp, &attributes, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
  attributes.qp_state = IBV_QPS_RTR;
  if (const int error =
          ibv_modify_qp(from.qp, &attributes, IBV_QP_STATE | IBV_QP_AV | IBV_QP_DEST_QPN))
    return error;
  attributes.qp_state = IBV_QPS_RTS;
  return ibv_modify_qp(from.qp, &attributes, IBV_QP_STATE);
}

Channel::Channel(rdma_port_space space) : channel{must(rdma_create_event_channel())} {
  must(rdma_create_id(channel, &id, nullptr, space));
}

Channel::~Channel() {
  for (rdma_cm_id* request : requests) rdma_destroy_id(request);
  if (id != nullptr) rdma_destroy_id(id);
  rdma_destroy_event_channel(channel);
}

std::uint16_t Channel::listen(int backlog) const {
  sockaddr_in address = loopback(0);
  must(rdma_bind_addr(id, reinterpret_cast<sockaddr*>(&address)));
  must(rdma_listen(id, backlog));
  return ntohs(rdma_get_src_port(id));
}

void Channel::resolve(std::uint16_t port) {
  sockaddr_in address = loopback(port);
  must(rdma_resolve_addr(id, nullptr, reinterpret_cast<sockaddr*>(&address), 1000));
  expect(RDMA_CM_EVENT_ADDR_RESOLVED);
  must(rdma_resolve_route(id, 1000));
  expect(RDMA_CM_EVENT_ROUTE_RESOLVED);
}

void Channel::connect(std::uint16_t port, const Queues& queues, rdma_conn_param parameters) {
  resolve(port);
  parameters.qp_num = queues.qp->qp_num;
  must(rdma_connect(id, &parameters));
}

Event Channel::next_event() {
  if (!is_readable(channel->fd, kPatience)) throw std::runtime_error{"no rdma_cm event came"};
  rdma_cm_event* got = nullptr;
  must(rdma_get_cm_event(channel, &got));
  const rdma_conn_param& parameters = got->param.conn;
  const auto* data = static_cast<const char*>(parameters.private_data);
  const Event event{got->event,
                    got->status,
                    got->id,
                    {data, data + parameters.private_data_len},
                    parameters.responder_resources,
                    parameters.initiator_depth,
                    got->param.ud};
  if (event.type == RDMA_CM_EVENT_CONNECT_REQUEST) requests.push_back(event.id);
  rdma_ack_cm_event(got);
  return event;
}

Event Channel::expect(rdma_cm_event_type type) {
  Event event = next_event();
  // It comes a while after any disconnect, so at no place that a test could name.
  while (event.type == RDMA_CM_EVENT_TIMEWAIT_EXIT && type != event.type) event = next_event();
  if (event.type != type)
    throw std::runtime_error{std::string{"expected "} + rdma_event_str(type) + ", got " +
                             rdma_event_str(event.type)};
  return event;
}

bool Channel::has_event() const { return is_readable(channel->fd, {}); }

sockaddr_in loopback(std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

void accept(rdma_cm_id* request, const Queues& queues) {
  rdma_conn_param parameters{
      .responder_resources = 4, .initiator_depth = 4, .qp_num = queues.qp->qp_num};
  must(rdma_accept(request, &parameters));
}

rdma_cm_id* connect(Channel& client, const Queues& client_queues, Channel& server,
                    const Queues& server_queues) {
  client.connect(server.listen(), client_queues, {.responder_resources = 4, .initiator_depth = 4});
  rdma_cm_id* request = server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id;
  accept(request, server_queues);
  client.expect(RDMA_CM_EVENT_CONNECT_RESPONSE);
  must(rdma_establish(client.id));
  server.expect(RDMA_CM_EVENT_ESTABLISHED);
  return request;
}

ibv_async_event next_async_event() {
  if (!is_readable(the_context()->async_fd, kPatience))
    throw std::runtime_error{"no asynchronous event came"};
  ibv_async_event event{};
  must(ibv_get_async_event(the_context(), &event));
  ibv_ack_async_event(&event);
  return event;
}

}  // namespace iwarp::test
