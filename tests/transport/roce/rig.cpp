#include "tests/transport/roce/rig.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sched.h>

#include <future>
#include <optional>

#include "tests/transport/link/own_network.hpp"

namespace iwarp::test {
namespace {

struct Network : testing::Environment {
  void SetUp() override {
    setenv("IWARP_DEVICE", "roce", 1);
    setenv("IWARP_STRICT", kIsStrict ? "1" : "0", 1);
    other.emplace();
    ip("link add eth0 type veth peer name eth0 netns " + std::to_string(other->pid()));
    ip("address add 192.0.2.9/24 dev eth0\naddress add 2001:db8::9/64 dev eth0 nodad\n"
       "link set eth0 up");
    other->ip("address add 192.0.2.2/24 dev eth0\nlink set eth0 up\n");
  }
  void TearDown() override { other.reset(); }

  std::optional<NetworkNamespace> other;
};

// NOLINTNEXTLINE(cert-err58-cpp): GoogleTest's way, where it has the main function
auto* const the_network = static_cast<Network*>(testing::AddGlobalTestEnvironment(new Network));

}  // namespace

const NetworkNamespace& other_host() { return *the_network->other; }

Descriptor socket_on_other_host(int type) {
  const auto make = [type] {
    const std::string path = "/proc/" + std::to_string(other_host().pid()) + "/ns/net";
    const Descriptor network{checked(open(path.c_str(), O_RDONLY | O_CLOEXEC), "open")};
    checked(setns(network.get(), CLONE_NEWNET), "setns");
    return checked(socket(AF_INET, type | SOCK_CLOEXEC, 0), "socket");
  };
  return Descriptor{std::async(std::launch::async, make).get()};
}

ibv_gid gid_from(const char* text) {
  ibv_gid gid{};
  if (inet_pton(AF_INET6, text, gid.raw) != 1) throw std::invalid_argument{text};
  return gid;
}

std::string text_of(const ibv_gid& gid) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, gid.raw, text.data(), text.size());
}

ibv_ah_attr this_host(std::uint8_t index) {
  ibv_ah_attr address{.grh = {.sgid_index = index, .hop_limit = 9}, .is_global = 1, .port_num = 1};
  must(ibv_query_gid(the_context(), 1, index, &address.grh.dgid));
  return address;
}

int bring_up(const Queues& queues, std::uint32_t peer, const Path& path) {
  const bool is_reliable = queues.qp->qp_type == IBV_QPT_RC;
  ibv_qp_attr attributes{.qp_state = IBV_QPS_INIT,
                         .path_mtu = path.mtu,
                         .rq_psn = path.receive_psn,
                         .sq_psn = path.send_psn,
                         .dest_qp_num = peer,
                         .qp_access_flags = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ,
                         .ah_attr = path.address,
                         .max_rd_atomic = 1,
                         .max_dest_rd_atomic = 1,
                         .min_rnr_timer = 1,
                         .port_num = 1,
                         .timeout = 10,
                         .retry_cnt = 1,
                         .rnr_retry = path.rnr_retry};
  must(ibv_modify_qp(queues.qp, &attributes,
                     IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS));
  attributes.qp_state = IBV_QPS_RTR;
  const int to_rtr = IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                     (is_reliable ? IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER : 0);
  if (const int error = ibv_modify_qp(queues.qp, &attributes, to_rtr & ~path.left_out))
    return error;
  attributes.qp_state = IBV_QPS_RTS;
  const int retries =
      IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
  must(ibv_modify_qp(queues.qp, &attributes,
                     IBV_QP_STATE | IBV_QP_SQ_PSN | (is_reliable ? retries : 0)));
  return 0;
}

void pair_up(const Queues& one, const Queues& other) {
  must(bring_up(one, other.qp->qp_num));
  must(bring_up(other, one.qp->qp_num));
}

ibv_qp_state state_of(const Queues& queues) {
  ibv_qp_attr attributes{};
  ibv_qp_init_attr made_with{};
  must(ibv_query_qp(queues.qp, &attributes, IBV_QP_STATE, &made_with));
  return attributes.qp_state;
}

DatagramQueues::DatagramQueues(std::uint32_t qkey, ibv_srq* shared_receives)
    : Queues{4096, shared_receives, the_context(), IBV_QPT_UD} {
  ibv_qp_attr attributes{.qp_state = IBV_QPS_INIT, .qkey = qkey, .port_num = 1};
  must(
      ibv_modify_qp(qp, &attributes, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_QKEY));
  attributes.qp_state = IBV_QPS_RTR;
  must(ibv_modify_qp(qp, &attributes, IBV_QP_STATE));
  attributes.qp_state = IBV_QPS_RTS;
  must(ibv_modify_qp(qp, &attributes, IBV_QP_STATE | IBV_QP_SQ_PSN));
}

ibv_wc_status DatagramQueues::send_to(std::uint32_t queue_pair, std::string_view text,
                                      ibv_ah_attr address, std::uint32_t qkey) const {
  ibv_ah* handle = must(ibv_create_ah(pd, &address));
  post({.opcode = IBV_WR_SEND, .wr = {.ud = {handle, queue_pair, qkey}}}, text);
  const ibv_wc_status status = next_completion().status;
  must(ibv_destroy_ah(handle));
  return status;
}

std::string DatagramQueues::next_text() const {
  const ibv_wc received = next_completion();
  must(received.status == IBV_WC_SUCCESS ? 0 : EIO);
  return std::string{text(kGrh, received.byte_len - kGrh)};
}

}  // namespace iwarp::test
