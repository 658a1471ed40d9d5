#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <future>
#include <thread>

#include "iwarp/iwarp.hpp"
#include "tests/support/ports.hpp"
#include "tests/support/wait.hpp"
#include "tests/tools/causes/scenes.hpp"
#include "tests/transport/dropin/peers.hpp"

namespace iwarp::test {
namespace {

struct Pair {
  Channel client;
  Channel server;
  Queues client_queues;
  Queues server_queues;

  rdma_cm_id* connect() { return test::connect(client, client_queues, server, server_queues); }
  rdma_cm_id* request() {
    client.connect(server.listen(), client_queues);
    return server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id;
  }
  void close() {
    must(rdma_disconnect(client.id));
    client.expect(RDMA_CM_EVENT_DISCONNECTED);
    server.expect(RDMA_CM_EVENT_DISCONNECTED);
  }
};

int bind_to(const Channel& channel, const char* ip, std::uint16_t port) {
  sockaddr_in address = loopback(port);
  inet_pton(AF_INET, ip, &address.sin_addr);
  return rdma_bind_addr(channel.id, reinterpret_cast<sockaddr*>(&address));
}

void listen_on(const Channel& channel, const char* ip, std::uint16_t port) {
  must(bind_to(channel, ip, port));
  must(rdma_listen(channel.id, 1));
}

void be_refused(std::uint16_t port) {
  Channel client;
  const Queues queues;
  client.connect(port, queues);
  client.expect(RDMA_CM_EVENT_REJECTED);
}

// Leaves the process that many descriptors.
class DescriptorLimit {
 public:
  explicit DescriptorLimit(int spare) {
    getrlimit(RLIMIT_NOFILE, &before_);
    const rlimit low{256, before_.rlim_max};
    setrlimit(RLIMIT_NOFILE, &low);
    for (int fd = 0; (fd = open("/dev/null", O_RDONLY)) >= 0;) taken_.push_back(fd);
    for (; spare > 0; --spare, taken_.pop_back()) ::close(taken_.back());
  }
  DescriptorLimit(const DescriptorLimit&) = delete;
  DescriptorLimit& operator=(const DescriptorLimit&) = delete;
  ~DescriptorLimit() {
    for (const int fd : taken_) ::close(fd);
    setrlimit(RLIMIT_NOFILE, &before_);
  }

 private:
  rlimit before_{};
  std::vector<int> taken_;
};

void listener_comes_late() {
  const std::uint16_t port = free_port();
  be_refused(port);
  listen_on(Channel{}, "127.0.0.1", port);
}

void listener_has_gone() {
  const std::uint16_t port = free_port();
  listen_on(Channel{}, "0.0.0.0", port);
  be_refused(port);
}

void listener_is_elsewhere() {
  const std::uint16_t port = free_port();
  const Channel server;
  listen_on(server, "127.0.0.2", port);
  be_refused(port);
}

void backlog_overflows() {
  Pair pair;
  const std::uint16_t port = pair.server.listen(1);
  pair.client.connect(port, pair.client_queues);
  must(wait_until([&] { return pair.server.has_event(); }) ? 0 : ETIMEDOUT);
  Channel second;
  second.connect(port, pair.server_queues);
  second.expect(RDMA_CM_EVENT_UNREACHABLE);
  pair.client.expect(RDMA_CM_EVENT_UNREACHABLE);
}

void client_has_no_descriptor() {
  Channel client;
  const DescriptorLimit limit{0};
  sockaddr_in address = loopback(7174);
  rdma_resolve_addr(client.id, nullptr, reinterpret_cast<sockaddr*>(&address), 1000);
}

void server_has_no_descriptor() {
  Pair pair;
  pair.client.resolve(pair.server.listen());
  const DescriptorLimit limit{0};
  rdma_conn_param parameters{.qp_num = pair.client_queues.qp->qp_num};
  must(rdma_connect(pair.client.id, &parameters));
  pair.client.expect(RDMA_CM_EVENT_UNREACHABLE);
}

void server_rejects() {
  Pair pair;
  must(rdma_reject(pair.request(), "too busy", 8));
  pair.client.expect(RDMA_CM_EVENT_REJECTED);
}

void server_never_answers() {
  Pair pair;
  pair.request();
  pair.client.expect(RDMA_CM_EVENT_UNREACHABLE);
}

void server_has_not_answered_yet() {
  Pair pair;
  pair.request();
  be_killed_in_a_while();
  pair.client.next_event();
}

void request_is_not_acknowledged() {
  Pair pair;
  pair.client.connect(pair.server.listen(), pair.client_queues);
  rdma_cm_event* event = nullptr;
  must(rdma_get_cm_event(pair.server.channel, &event));
  accept(event->id, pair.server_queues);
  be_killed_in_a_while();
  rdma_destroy_id(pair.server.id);
}

void server_stops_listening() {
  Pair pair;
  pair.client.connect(pair.server.listen(), pair.client_queues);
  must(wait_until([&] { return pair.server.has_event(); }) ? 0 : ETIMEDOUT);
  rdma_destroy_id(std::exchange(pair.server.id, nullptr));
  pair.client.expect(RDMA_CM_EVENT_REJECTED);
}

void server_accepts_wrongly() {
  Pair pair;
  rdma_conn_param parameters{};  // it names no queue pair
  rdma_accept(pair.request(), &parameters);
  pair.client.expect(RDMA_CM_EVENT_UNREACHABLE);
}

void server_cannot_make_a_queue_pair() {
  Pair pair;
  rdma_cm_id* request = pair.request();
  make_too_deep_a_queue_pair(pair.server_queues);
  must(rdma_reject(request, nullptr, 0));
  pair.client.expect(RDMA_CM_EVENT_REJECTED);
}

// As MPI libraries do when two ranks connect to each other at once.
void two_processes_connect_twice() {
  const std::uint16_t port = free_port();
  const pid_t server = fork();
  if (server == 0) {
    Channel channel;
    const Queues queues;
    listen_on(channel, "127.0.0.1", port);
    must(rdma_reject(channel.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id, nullptr, 0));
    accept(channel.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id, queues);
    channel.expect(RDMA_CM_EVENT_ESTABLISHED);
    channel.expect(RDMA_CM_EVENT_DISCONNECTED);
    return;
  }
  must(wait_until_listening(port) ? 0 : ETIMEDOUT);
  be_refused(port);
  Channel client;
  const Queues queues;
  client.connect(port, queues);
  client.expect(RDMA_CM_EVENT_CONNECT_RESPONSE);
  must(rdma_disconnect(client.id));
  waitpid(server, nullptr, 0);
}

void client_gives_up_and_connects_again() {
  Pair pair;
  const std::uint16_t port = pair.server.listen();
  Channel first;
  const Queues queues;
  first.connect(port, queues);
  pair.server.expect(RDMA_CM_EVENT_CONNECT_REQUEST);
  rdma_destroy_id(std::exchange(first.id, nullptr));
  pair.client.connect(port, pair.client_queues);
  // The server may hear of the first one's end at any time.
  for (Event event = pair.server.next_event(); event.type != RDMA_CM_EVENT_ESTABLISHED;
       event = pair.server.next_event()) {
    if (event.type == RDMA_CM_EVENT_CONNECT_REQUEST) accept(event.id, pair.server_queues);
  }
}

void client_tries_until_the_server_is_up() {
  const std::uint16_t port = free_port();
  be_refused(port);
  Pair pair;
  listen_on(pair.server, "127.0.0.1", port);
  pair.client.connect(port, pair.client_queues);
  accept(pair.server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id, pair.server_queues);
  pair.server.expect(RDMA_CM_EVENT_ESTABLISHED);
}

void drains_with_a_marker() {
  Pair pair;
  pair.connect();
  pair.close();
  pair.client_queues.send("marker");
  pair.client_queues.next_completion();
}

// The length of the wait is what is being tested.
void stall() { std::this_thread::sleep_for(std::chrono::milliseconds{1500}); }

void receive_comes(bool ever) {
  Pair pair;
  pair.connect();
  pair.client_queues.send("hello");
  stall();
  if (!ever) raise(SIGKILL);
  pair.server_queues.receive(1);
  pair.client_queues.next_completion();
  pair.close();
}

void server_sends_first(bool is_freed) {
  Pair pair;
  accept(pair.request(), pair.server_queues);
  pair.client.expect(RDMA_CM_EVENT_ESTABLISHED);
  pair.server.expect(RDMA_CM_EVENT_ESTABLISHED);
  pair.client_queues.receive(1);
  pair.server_queues.send("hello");
  stall();
  if (!is_freed) raise(SIGKILL);
  pair.client_queues.post({.opcode = IBV_WR_RDMA_WRITE});
  pair.server_queues.next_completion();
  pair.close();
}

void two_ports_are_taken() {
  for (int count = 0; count < 2; ++count) {
    const Channel holder;
    const Channel client;
    sockaddr_in from = loopback(holder.listen());
    sockaddr_in to = loopback(7174);
    rdma_resolve_addr(client.id, reinterpret_cast<sockaddr*>(&from),
                      reinterpret_cast<sockaddr*>(&to), 1000);
  }
}

void works_in_a_renamed_thread() {
  std::thread{[] {
    pthread_setname_np(pthread_self(), "worker");
    server_rejects();
  }}.join();
}

void client_gives_up() {
  Pair pair;
  pair.request();
  rdma_destroy_id(std::exchange(pair.client.id, nullptr));
}

void close_looks_bad() {
  Pair pair;
  rdma_cm_id* accepted = pair.connect();
  for (int id = 0; id < 3; ++id) pair.server_queues.receive(id);
  pair.close();
  rdma_disconnect(pair.client.id);
  rdma_disconnect(accepted);
}

// The server is stopped first if there is to be a Read that it never answers.
void server_is_killed(bool under_a_read) {
  const std::uint16_t port = free_port();
  const pid_t server = fork();
  if (server == 0) {
    Channel channel;
    const Queues queues;
    listen_on(channel, "127.0.0.1", port);
    accept(channel.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id, queues);
    channel.expect(RDMA_CM_EVENT_ESTABLISHED);
    raise(SIGSTOP);
  }
  must(wait_until_listening(port) ? 0 : ETIMEDOUT);
  Channel client;
  const Queues queues;
  client.connect(port, queues, {.responder_resources = 1, .initiator_depth = 1});
  client.expect(RDMA_CM_EVENT_CONNECT_RESPONSE);
  waitpid(server, nullptr, WUNTRACED);
  ibv_sge sink = queues.slice(0, 8);
  if (under_a_read) queues.post({.sg_list = &sink, .num_sge = 1, .opcode = IBV_WR_RDMA_READ});
  kill(server, SIGKILL);
  client.expect(RDMA_CM_EVENT_DISCONNECTED);
}

void event_is_not_acknowledged() {
  Pair pair;
  pair.connect();
  must(rdma_disconnect(pair.client.id));
  rdma_cm_event* event = nullptr;
  must(rdma_get_cm_event(pair.client.channel, &event));
  be_killed_in_a_while();
  rdma_destroy_id(pair.client.id);
}

void completion_event_is_not_acknowledged() {
  Pair pair;
  pair.connect();
  Queues& queues = pair.client_queues;
  queues.receive(1);
  must(ibv_req_notify_cq(queues.cq, 0));
  pair.close();
  void* context = nullptr;
  must(ibv_get_cq_event(queues.channel, &queues.cq, &context));
  must(ibv_destroy_qp(queues.qp));
  be_killed_in_a_while();
  ibv_destroy_cq(queues.cq);
}

void waits_after_the_end() {
  Pair pair;
  pair.connect();
  pair.close();
  void* context = nullptr;
  be_killed_in_a_while();
  ibv_get_cq_event(pair.server_queues.channel, &pair.server_queues.cq, &context);
}

// What a server that takes one client after another looks like when it is ended.
void waits_for_the_next_client() {
  Pair pair;
  pair.connect();
  pair.close();
  pair.server.expect(RDMA_CM_EVENT_TIMEWAIT_EXIT);
  rdma_cm_event* event = nullptr;
  be_killed_in_a_while();
  rdma_get_cm_event(pair.server.channel, &event);
}

void port_is_taken() {
  const Channel first;
  bind_to(Channel{}, "127.0.0.1", first.listen());
}

void tries_another_port() {
  const Channel first;
  bind_to(Channel{}, "127.0.0.1", first.listen());
  Channel{}.listen();
}

void key_is_wrong() {
  Pair pair;
  pair.connect();
  ibv_sge source = pair.client_queues.slice(0, 8);
  source.lkey ^= 0x5500;
  pair.client_queues.post({.sg_list = &source, .num_sge = 1, .opcode = IBV_WR_SEND});
  pair.client_queues.next_completion();
  must(rdma_disconnect(pair.client.id));
  pair.server.expect(RDMA_CM_EVENT_DISCONNECTED);
}

void writes_out_of_bounds() {
  Pair pair;
  pair.connect();
  const Queues& target = pair.server_queues;
  pair.client_queues.write("too far", target.address(target.buffer.size() - 1), target.mr->rkey);
  pair.client.expect(RDMA_CM_EVENT_DISCONNECTED);
}

// On RoCE, external queue pairs are the program's to connect.
void writes_out_of_bounds_on_roce() {
  Pair pair;
  pair.connect();
  const Queues& target = pair.server_queues;
  must(point(pair.client_queues, target));
  must(point(target, pair.client_queues));
  pair.client_queues.write("too far", target.address(target.buffer.size() - 1), target.mr->rkey);
  pair.client_queues.next_completion();
}

void sends_with_immediate() {
  Pair pair;
  pair.connect();
  pair.server_queues.receive(1);
  pair.client_queues.post({.opcode = IBV_WR_SEND_WITH_IMM}, "hello");
  pair.server_queues.next_completion();
  pair.close();
}

void offers_too_much() {
  const Device device;
  const ProtectionDomain domain{device};
  const CompletionQueue completions{device, 128};
  QueuePair queue_pair{domain, completions, completions};
  const std::vector<std::byte> data(600);
  try {
    Connection::connect(queue_pair, Address::parse("127.0.0.1:7174"), {.private_data = data});
  } catch (const std::system_error& error) {
    must(error.code().value() == EINVAL ? 0 : error.code().value());
  }
}

}  // namespace

Scenes program_scenes() {
  return {
      {"nobody_listens", [] { be_refused(free_port()); }},
      {"listener_comes_late", listener_comes_late},
      {"listener_has_gone", listener_has_gone},
      {"listener_is_elsewhere", listener_is_elsewhere},
      {"backlog_overflows", backlog_overflows},
      {"client_has_no_descriptor", client_has_no_descriptor},
      {"server_has_no_descriptor", server_has_no_descriptor},
      {"server_rejects", server_rejects},
      {"server_never_answers", server_never_answers},
      {"server_has_not_answered_yet", server_has_not_answered_yet},
      {"request_is_not_acknowledged", request_is_not_acknowledged},
      {"server_stops_listening", server_stops_listening},
      {"server_accepts_wrongly", server_accepts_wrongly},
      {"server_cannot_make_a_queue_pair", server_cannot_make_a_queue_pair},
      {"client_gives_up_and_connects_again", client_gives_up_and_connects_again},
      {"two_processes_connect_twice", two_processes_connect_twice},
      {"client_tries_until_the_server_is_up", client_tries_until_the_server_is_up},
      {"drains_with_a_marker", drains_with_a_marker},
      {"receive_never_comes", [] { receive_comes(false); }},
      {"receive_comes_late", [] { receive_comes(true); }},
      {"server_sends_first", [] { server_sends_first(false); }},
      {"server_is_freed_to_send", [] { server_sends_first(true); }},
      {"two_ports_are_taken", two_ports_are_taken},
      {"works_in_a_renamed_thread", works_in_a_renamed_thread},
      {"client_gives_up", client_gives_up},
      {"close_looks_bad", close_looks_bad},
      {"server_is_killed_at_work", [] { server_is_killed(true); }},
      {"server_is_killed_at_rest", [] { server_is_killed(false); }},
      {"event_is_not_acknowledged", event_is_not_acknowledged},
      {"completion_event_is_not_acknowledged", completion_event_is_not_acknowledged},
      {"waits_after_the_end", waits_after_the_end},
      {"waits_for_the_next_client", waits_for_the_next_client},
      {"port_is_taken", port_is_taken},
      {"tries_another_port", tries_another_port},
      {"address_is_foreign", [] { bind_to(Channel{}, "192.0.2.77", 7174); }},
      {"key_is_wrong", key_is_wrong},
      {"writes_out_of_bounds", writes_out_of_bounds},
      {"writes_out_of_bounds_on_roce", writes_out_of_bounds_on_roce},
      {"sends_with_immediate", sends_with_immediate},
      {"offers_too_much", offers_too_much},
  };
}

}  // namespace iwarp::test
