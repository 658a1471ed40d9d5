// hang SCENE: gets into a situation, prints "ready", and stays there. Both ends are in this
// process, and the first queue pair is the sender's.
#include <unistd.h>

#include <cstdio>
#include <map>
#include <string>
#include <thread>
#include <utility>

#include "tests/transport/dropin/peers.hpp"

namespace iwarp::test {
namespace {

void tell(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

[[noreturn]] void stay() {
  tell("ready");
  for (;;) pause();
}

// Queue pairs that belong to their ids, which librdmacm moves through their states on any device.
struct Pair {
  Pair() {
    port = server.listen();
    client.resolve(port);
    adopt(client.id, sender);
    rdma_conn_param parameters{.retry_count = 1, .rnr_retry_count = 7};
    must(rdma_connect(client.id, &parameters));
    accepted = server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id;
    adopt(accepted, receiver);
    must(rdma_accept(accepted, &parameters));
    client.expect(RDMA_CM_EVENT_ESTABLISHED);
    server.expect(RDMA_CM_EVENT_ESTABLISHED);
  }

  static void adopt(rdma_cm_id* id, Queues& queues) {
    must(ibv_destroy_qp(queues.qp));
    ibv_qp_init_attr wanted{.send_cq = queues.cq,
                            .recv_cq = queues.cq,
                            .cap = {16, 16, 1, 1, 64},
                            .qp_type = IBV_QPT_RC};
    must(rdma_create_qp(id, queues.pd, &wanted));
    queues.qp = id->qp;
  }

  Channel client;
  Channel server;
  Queues sender;
  Queues receiver;
  std::uint16_t port;
  rdma_cm_id* accepted;
};

void idle() {
  const Pair pair;
  pair.receiver.receive(1);
  stay();
}

void no_receive() {
  const Pair pair;
  // Enough for the connection to move to shared memory.
  for (int message = 0; message < 50; ++message) {
    pair.receiver.receive(1);
    pair.sender.send("hello");
    pair.sender.next_completion();
    pair.receiver.next_completion();
  }
  pair.sender.send("hello", 42);
  stay();
}

// A timeout of 0 retries for ever.
void send_patiently(const Queues& sender, const Queues& receiver) {
  must(point(sender, receiver));
  ibv_qp_attr attributes{};
  must(ibv_modify_qp(sender.qp, &attributes, IBV_QP_TIMEOUT));
  sender.send("hello", 42);
}

void peer_in_init() {
  const Queues sender;
  const Queues receiver;
  ibv_qp_attr attributes{.qp_state = IBV_QPS_INIT, .port_num = 1};
  must(ibv_modify_qp(receiver.qp, &attributes, IBV_QP_STATE | IBV_QP_PORT));
  send_patiently(sender, receiver);
  stay();
}

void peer_names_another() {
  const Queues sender;
  const Queues receiver;
  const Queues other;
  must(point(receiver, other));
  send_patiently(sender, receiver);
  stay();
}

void peer_gone() {
  const Queues sender;
  Queues receiver;
  must(point(sender, receiver));
  must(point(receiver, sender));
  ibv_qp_attr attributes{.timeout = 31};
  must(ibv_modify_qp(sender.qp, &attributes, IBV_QP_TIMEOUT));
  sender.post({.opcode = IBV_WR_RDMA_WRITE});
  sender.next_completion();
  must(ibv_destroy_qp(std::exchange(receiver.qp, nullptr)));
  sender.send("hello", 42);
  stay();
}

void drained() {
  const Queues own;
  must(point(own, own));
  ibv_qp_attr attributes{.qp_state = IBV_QPS_SQD};
  must(ibv_modify_qp(own.qp, &attributes, IBV_QP_STATE));
  own.send("hello");
  stay();
}

void unacknowledged_cm_event() {
  const Pair pair;
  must(rdma_disconnect(pair.client.id));
  rdma_cm_event* event = nullptr;
  must(rdma_get_cm_event(pair.server.channel, &event));
  tell("ready");
  rdma_destroy_id(pair.accepted);
}

void unacknowledged_cq_event() {
  const Pair pair;
  must(ibv_req_notify_cq(pair.receiver.cq, 0));
  pair.receiver.receive(1);
  pair.sender.send("hello");
  ibv_cq* cq = nullptr;
  void* context = nullptr;
  must(ibv_get_cq_event(pair.receiver.channel, &cq, &context));
  rdma_destroy_qp(pair.accepted);
  tell("ready");
  ibv_destroy_cq(cq);
}

void request_not_taken() {
  Channel client;
  const Channel server;
  const Queues queues;
  client.connect(server.listen(), queues);
  stay();
}

// The parent has two queue pairs, and the child makes one.
void forked() {
  const Pair pair;
  const pid_t child = fork();
  if (child != 0) stay();
  const Queues own;
  tell("child " + std::to_string(getpid()));
  for (;;) pause();
}

// Sends a message over each of two connections every millisecond, and says how each of them ends.
void chatter() {
  std::array<Pair, 2> pairs;
  std::array<bool, 2> has_ended{};
  tell("ready");
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds{1})) {
    for (std::size_t index = 0; index < pairs.size(); ++index) {
      if (has_ended.at(index)) continue;
      const Pair& pair = pairs.at(index);
      const auto end_with = [&](const std::string& why) {
        tell("pair " + std::to_string(index) + ": " + why);
        has_ended.at(index) = true;
      };
      try {
        pair.receiver.receive(1);
        pair.sender.send("hello");
      } catch (const std::system_error& error) {
        end_with(std::string{"cannot post: "} + strerrorname_np(error.code().value()));
        continue;
      }
      const ibv_wc_status sent = pair.sender.next_completion().status;
      if (sent != IBV_WC_SUCCESS) {
        end_with(std::string{"send: "} + ibv_wc_status_str(sent));
      } else if (const ibv_wc_status got = pair.receiver.next_completion().status) {
        end_with(std::string{"receive: "} + ibv_wc_status_str(got));
      }
    }
  }
}

}  // namespace
}  // namespace iwarp::test

int main(int argc, char** argv) {
  using namespace iwarp::test;
  try {
    const std::map<std::string, void (*)()> scenes{
        {"idle", idle},
        {"no-receive", no_receive},
        {"peer-in-init", peer_in_init},
        {"unacknowledged-cm-event", unacknowledged_cm_event},
        {"unacknowledged-cq-event", unacknowledged_cq_event},
        {"request-not-taken", request_not_taken},
        {"peer-names-another", peer_names_another},
        {"peer-gone", peer_gone},
        {"drained", drained},
        {"forked", forked},
        {"chatter", chatter}};
    scenes.at(argc > 1 ? argv[1] : "")();
  } catch (const std::exception& error) {
    std::printf("failed: %s\n", error.what());
  }
  return 1;
}
