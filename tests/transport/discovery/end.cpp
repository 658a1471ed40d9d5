#include "tests/transport/discovery/end.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cstring>
#include <iostream>

#include "tests/support/wait.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::test {
namespace {

[[noreturn]] void run_end(const std::function<void(const Peer&)>& body, const Peer& peer) {
  try {
    body(peer);
    peer.meet();
  } catch (const std::exception& error) {
    std::cerr << (peer.is_client ? "client: " : "server: ") << error.what() << '\n';
    std::_Exit(1);
  }
  std::_Exit(0);
}

}  // namespace

void require(bool condition, const char* what) {
  if (!condition) throw std::runtime_error{std::string{what} + " (" + std::strerror(errno) + ')'};
}

void Peer::exchange(void* message, std::size_t size) const {
  require(std::cmp_equal(::send(socket, message, size, MSG_NOSIGNAL), size) &&
              std::cmp_equal(::recv(socket, message, size, 0), size),
          "the other end has gone");
}

bool works_on_both_ends(const std::function<void(const Peer&)>& body) {
  std::array<int, 2> sockets{};
  checked(::socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets.data()), "socketpair");
  std::array<pid_t, 2> children{};
  for (const int end : {0, 1}) {
    children.at(end) = checked(::fork(), "fork");
    if (children.at(end) != 0) continue;
    ::close(sockets.at(1 - end));
    run_end(body, {sockets.at(end), end == 1});
  }
  for (const int socket : sockets) ::close(socket);
  int successes = 0;
  for (const pid_t child : children) {
    int status = -1;
    ::waitpid(child, &status, 0);
    successes += status == 0 ? 1 : 0;
  }
  return successes == 2;
}

End::End(Verbs source) : verbs{source} {
  require(IWARP_VERB(verbs, ibv_fork_init)() == 0, "ibv_fork_init");
  ibv_device** list = IWARP_VERB(verbs, ibv_get_device_list)(nullptr);
  require(list != nullptr && *list != nullptr, "no device");
  context = IWARP_VERB(verbs, ibv_open_device)(*list);
  IWARP_VERB(verbs, ibv_free_device_list)(list);
  require(context != nullptr, "ibv_open_device");
  require(IWARP_VERB(verbs, ibv_query_port)(context, 1,
                                            reinterpret_cast<_compat_ibv_port_attr*>(&port)) == 0,
          "ibv_query_port");
  require(port.state == IBV_PORT_ACTIVE && port.link_layer == IBV_LINK_LAYER_ETHERNET,
          "no active Ethernet port");

  pd = IWARP_VERB(verbs, ibv_alloc_pd)(context);
  // Unlike the others, it has kept its first version.
  channel = IWARP_FUNCTION_IN(verbs.handle, ibv_create_comp_channel)(context);
  cq = IWARP_VERB(verbs, ibv_create_cq)(context, 4096, nullptr, channel, 0);
  require(pd != nullptr && channel != nullptr && cq != nullptr, "no queues");
  mr = IWARP_VERB(verbs, ibv_reg_mr)(pd, buffer.data(), buffer.size(),
                                     IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
                                         IBV_ACCESS_REMOTE_READ | IBV_ACCESS_RELAXED_ORDERING);
  require(mr != nullptr, "ibv_reg_mr");
}

ibv_gid End::gid(int index) const {
  ibv_gid found{};
  require(IWARP_VERB(verbs, ibv_query_gid)(context, 1, index, &found) == 0, "ibv_query_gid");
  return found;
}

ibv_qp* End::new_queue_pair(const Settings& settings) const {
  ibv_qp_init_attr wanted{
      .send_cq = cq, .recv_cq = cq, .cap = settings.sizes, .qp_type = IBV_QPT_RC};
  ibv_qp* qp = IWARP_VERB(verbs, ibv_create_qp)(pd, &wanted);
  require(qp != nullptr, "ibv_create_qp");
  ibv_qp_attr init{.qp_state = IBV_QPS_INIT, .qp_access_flags = settings.access, .port_num = 1};
  require(IWARP_VERB(verbs, ibv_modify_qp)(
              qp, &init, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS) == 0,
          "to INIT");
  return qp;
}

Card End::card_of(const ibv_qp* qp) const {
  require(gid_index >= 0, "no GID was chosen");
  return {gid(gid_index), port.lid, qp->qp_num, slice(0, 0).addr, mr->rkey};
}

void End::connect(ibv_qp* qp, const Card& to, const Settings& settings) const {
  ibv_qp_attr attributes{.qp_state = IBV_QPS_RTR,
                         .path_mtu = settings.mtu,
                         .dest_qp_num = to.queue_pair,
                         .ah_attr = {.grh = {.dgid = to.gid,
                                             .sgid_index = static_cast<std::uint8_t>(gid_index),
                                             .hop_limit = 16},
                                     .dlid = to.lid,
                                     .is_global = 1,
                                     .port_num = 1},
                         .max_rd_atomic = settings.reads,
                         .max_dest_rd_atomic = settings.reads,
                         .min_rnr_timer = settings.min_rnr_timer,
                         .timeout = settings.timeout,
                         .retry_cnt = 7,
                         .rnr_retry = settings.rnr_retry};
  const auto modify = IWARP_VERB(verbs, ibv_modify_qp);
  require(modify(qp, &attributes,
                 IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                     IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER) == 0,
          "to RTR");
  attributes.qp_state = IBV_QPS_RTS;
  require(modify(qp, &attributes,
                 IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
                     IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC) == 0,
          "to RTS");
}

ibv_sge End::slice(std::size_t offset, std::uint32_t length) const {
  return {reinterpret_cast<std::uintptr_t>(&buffer.at(offset)), length, mr->lkey};
}

ibv_sge End::put(std::size_t offset, std::string_view text) {
  return slice(offset, static_cast<std::uint32_t>(text.copy(&buffer.at(offset), text.size())));
}

bool End::holds(std::size_t offset, std::string_view text) const {
  return std::string_view{&buffer.at(offset), text.size()} == text;
}

void End::receive(ibv_qp* qp, std::vector<ibv_sge> slices) {
  ibv_recv_wr request{.sg_list = slices.data(), .num_sge = static_cast<int>(slices.size())};
  ibv_recv_wr* bad = nullptr;
  require(ibv_post_recv(qp, &request, &bad) == 0, "ibv_post_recv");
}

void End::post(ibv_qp* qp, ibv_send_wr request, std::vector<ibv_sge> slices) {
  request.sg_list = slices.data();
  request.num_sge = static_cast<int>(slices.size());
  ibv_send_wr* bad = nullptr;
  require(ibv_post_send(qp, &request, &bad) == 0, "ibv_post_send");
}

ibv_wc End::complete(ibv_wc_opcode opcode) const {
  ibv_wc completion{};
  require(wait_until([&] { return ibv_poll_cq(cq, 1, &completion) == 1; }), "no completion");
  if (completion.status != IBV_WC_SUCCESS)
    throw std::runtime_error{"status " + std::to_string(completion.status)};
  require(completion.opcode == opcode, "another kind of completion");
  return completion;
}

void End::await_event() const {
  pollfd events{.fd = channel->fd, .events = POLLIN};
  require(wait_until([&] { return ::poll(&events, 1, 0) == 1; }), "no event");
  ibv_cq* source = nullptr;
  void* cq_context = nullptr;
  require(IWARP_VERB(verbs, ibv_get_cq_event)(channel, &source, &cq_context) == 0,
          "ibv_get_cq_event");
  IWARP_VERB(verbs, ibv_ack_cq_events)(source, 1);
}

}  // namespace iwarp::test
