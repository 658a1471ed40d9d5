#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "tests/tools/causes/scenes.hpp"
#include "tests/transport/dropin/peers.hpp"

namespace iwarp::test {
namespace {

// With whole masks, as a strict device wants them.
struct Attributes {
  std::uint32_t number_offset = 0;
  ibv_ah_attr address = by_gid();
  unsigned access = IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
  std::uint32_t rq_psn = 0;
  ibv_mtu mtu = IBV_MTU_1024;
  std::uint8_t rnr_retry = 7;
};

void to_init(const Queues& queues, unsigned access = 0) {
  ibv_qp_attr init{.qp_state = IBV_QPS_INIT, .qp_access_flags = access, .port_num = 1};
  must(ibv_modify_qp(queues.qp, &init,
                     IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
}

void to_rts(const Queues& queues, std::uint32_t peer, const Attributes& given = {}) {
  to_init(queues, given.access);
  ibv_qp_attr attributes{.qp_state = IBV_QPS_RTR,
                         .path_mtu = given.mtu,
                         .rq_psn = given.rq_psn,
                         .dest_qp_num = peer + given.number_offset,
                         .ah_attr = given.address,
                         .max_rd_atomic = 1,
                         .max_dest_rd_atomic = 1,
                         .min_rnr_timer = 1,
                         .timeout = 10,
                         .retry_cnt = 7,
                         .rnr_retry = given.rnr_retry};
  must(ibv_modify_qp(queues.qp, &attributes,
                     IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                         IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
  attributes.qp_state = IBV_QPS_RTS;
  must(ibv_modify_qp(queues.qp, &attributes,
                     IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                         IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC));
}

void move_to(const Queues& queues, ibv_qp_state state) {
  ibv_qp_attr attributes{.qp_state = state};
  must(ibv_modify_qp(queues.qp, &attributes, IBV_QP_STATE));
}

void post_empty_write(const Queues& queues) { queues.post({.opcode = IBV_WR_RDMA_WRITE}); }

struct ByHand {
  explicit ByHand(const Attributes& of_sender = {}, const Attributes& of_target = {},
                  int completions = 64)
      : sender{completions} {
    to_rts(sender, target.qp->qp_num, of_sender);
    to_rts(target, sender.qp->qp_num, of_target);
  }

  // Each waits for its completion.
  void write(std::uint32_t length = 8, std::uint32_t key_error = 0) const {
    ibv_sge source = sender.slice(0, length);
    sender.post({.sg_list = &source,
                 .num_sge = 1,
                 .opcode = IBV_WR_RDMA_WRITE,
                 .wr = {.rdma = {target.address(), target.mr->rkey ^ key_error}}});
    sender.next_completion();
  }
  void send() const {
    sender.send("hello");
    sender.next_completion();
  }

  Queues sender;
  Queues target;
};

template <typename Act>
void after_a_write(Act act) {
  ByHand pair;
  pair.write();
  act(pair.target);
  pair.write();
}

void peer_stays_in_init() {
  const Queues sender;
  const Queues target;
  to_init(target);
  to_rts(sender, target.qp->qp_num);
  post_empty_write(sender);
  sender.next_completion();
}

void peer_never_connects() {
  const Queues first;
  const Queues second;
  to_init(second);
  to_rts(first, second.qp->qp_num);
}

void gid_is_wrong() {
  Attributes wrong;
  wrong.address.grh.dgid.raw[8] ^= 1;
  ByHand{wrong}.write();
}

void both_reconnect() {
  const ByHand pair;
  pair.write();
  for (const Queues* queues : {&pair.sender, &pair.target}) move_to(*queues, IBV_QPS_RESET);
  to_rts(pair.sender, pair.target.qp->qp_num);
  to_rts(pair.target, pair.sender.qp->qp_num);
  pair.write();
}

// In two processes, whose queue pairs may have the same number.
void peer_exits() {
  std::array<int, 2> sockets{};
  must(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets.data()));
  const pid_t child = fork();
  const int socket = sockets.at(child == 0 ? 0 : 1);
  // It is left for the exit to destroy.
  static const Queues* const queues = new Queues;
  struct {
    std::uint32_t number;
    ibv_ah_attr address;
  } card{queues->qp->qp_num, by_gid()};
  const auto exchange = [&] {
    must(::write(socket, &card, sizeof card) > 0 && ::read(socket, &card, sizeof card) > 0 ? 0
                                                                                           : -1);
  };
  exchange();
  to_rts(*queues, card.number, {.address = card.address});
  post_empty_write(*queues);
  queues->next_completion();
  exchange();
  if (child == 0) return;
  waitpid(child, nullptr, 0);
  post_empty_write(*queues);
  queues->next_completion();
}

void receive_fails(std::uint32_t length, std::uint32_t key_error) {
  const ByHand pair;
  ibv_sge room = pair.target.slice(0, length);
  room.lkey ^= key_error;
  ibv_recv_wr request{.sg_list = &room, .num_sge = 1};
  ibv_recv_wr* bad = nullptr;
  must(ibv_post_recv(pair.target.qp, &request, &bad));
  pair.send();
  pair.target.next_completion();
}

void completions_overrun() {
  const ByHand pair{{}, {}, 2};
  for (int count = 0; count < 4; ++count) post_empty_write(pair.sender);
  while (next_async_event().event_type != IBV_EVENT_QP_FATAL) {
  }
}

void key_is_wrong_at_itself() {
  const Queues own;
  to_rts(own, own.qp->qp_num);
  ibv_sge source = own.slice(0, 8);
  source.lkey ^= 0x5500;
  own.post({.sg_list = &source, .num_sge = 1, .opcode = IBV_WR_SEND});
  own.next_completion();
}

void send_queue_fills() {
  const ByHand pair;
  ibv_send_wr request{.opcode = IBV_WR_RDMA_WRITE, .send_flags = IBV_SEND_SIGNALED};
  ibv_send_wr* bad = nullptr;
  for (int count = 0; count < 100; ++count) ibv_post_send(pair.sender.qp, &request, &bad);
}

void ask_for_xrc() {
  ibv_xrcd_init_attr wanted{};
  must(ibv_open_xrcd(the_context(), &wanted) == nullptr ? 0 : EEXIST);
}

void probe() {
  const Queues queues;
  ask_for_xrc();
  make_too_deep_a_queue_pair(queues);
}

void probes_and_connects() {
  probe();
  ByHand{}.write();
}

template <void (*fail)()>
void exit_after() {
  fail();
  std::exit(1);
}

void dies_of_a_failed_verb() {
  const Queues queues;
  make_too_deep_a_queue_pair(queues);
  raise(SIGKILL);
}

}  // namespace

void make_too_deep_a_queue_pair(const Queues& queues) {
  ibv_qp_init_attr wanted{
      .send_cq = queues.cq, .recv_cq = queues.cq, .cap = {1 << 30, 1, 1, 1}, .qp_type = IBV_QPT_RC};
  must(ibv_create_qp(queues.pd, &wanted) == nullptr ? 0 : EEXIST);
}

Scenes verbs_scenes() {
  return {
      {"works_by_hand", [] { ByHand{}.write(); }},
      {"writes_twice", [] { after_a_write([](const Queues&) {}); }},
      {"both_reconnect", both_reconnect},
      {"peer_never_connects", peer_never_connects},
      {"number_is_stale", [] { ByHand{{.number_offset = 50}}.write(); }},
      {"peers_number_is_stale", [] { ByHand{{}, {.number_offset = 50}}.write(); }},
      {"gid_is_wrong", gid_is_wrong},
      {"peer_stays_in_init", peer_stays_in_init},
      {"peer_is_destroyed",
       [] {
         after_a_write(
             [](Queues& target) { must(ibv_destroy_qp(std::exchange(target.qp, nullptr))); });
       }},
      {"peer_is_reset",
       [] { after_a_write([](Queues& target) { move_to(target, IBV_QPS_RESET); }); }},
      {"peer_exits", peer_exits},
      {"psns_disagree", [] { ByHand{{}, {.rq_psn = 5000}}.write(); }},
      {"mtus_disagree", [] { ByHand{{.mtu = IBV_MTU_4096}}.write(2000); }},
      {"queue_pair_lacks_the_right", [] { ByHand{{}, {.access = 0}}.write(); }},
      {"rkey_is_wrong", [] { ByHand{}.write(8, 0x5500); }},
      {"receive_is_too_short", [] { receive_fails(2, 0); }},
      {"receive_has_a_wrong_key", [] { receive_fails(64, 0x5500); }},
      {"retries_end_without_a_receive", [] { ByHand{{.rnr_retry = 1}}.send(); }},
      {"completions_overrun", completions_overrun},
      {"key_is_wrong_at_itself", key_is_wrong_at_itself},
      {"send_queue_fills", send_queue_fills},
      {"exits_on_a_full_send_queue", exit_after<send_queue_fills>},
      {"exits_without_xrc", exit_after<ask_for_xrc>},
      {"exits_without_a_queue_pair", exit_after<probe>},
      {"dies_of_a_failed_verb", dies_of_a_failed_verb},
      {"probes_and_falls_back", probe},
      {"probes_and_connects", probes_and_connects},
  };
}

}  // namespace iwarp::test
