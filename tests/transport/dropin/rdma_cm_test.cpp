// The real librdmacm over our stand-in for the kernel: results, tear-down and the life of a
// process.
#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <functional>
#include <thread>

#include "tests/support/ports.hpp"
#include "tests/support/wait.hpp"
#include "tests/transport/dropin/peers.hpp"

// A forked child has lost its parent's other threads, and LeakSanitizer what those pointed to.
const pid_t first_process = getpid();
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int __lsan_is_turned_off() {
  return getpid() != first_process ? 1 : 0;
}

namespace iwarp::test {
namespace {

class RdmaCm : public testing::Test {
 protected:
  Queues client_queues;
  Queues server_queues;
  Channel client;
  Channel server;
};

// A plain TCP socket, bound and perhaps listening.
struct TcpPort {
  explicit TcpPort(bool listens) {
    const sockaddr_in address = loopback(number);
    must(bind(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address));
    if (listens) must(listen(fd, 8));
  }
  ~TcpPort() { close(fd); }

  std::uint16_t number = free_port();
  int fd = socket(AF_INET, SOCK_STREAM, 0);
};

// Runs `body` in a forked child, which exits with 0 unless it throws.
pid_t in_child(const std::function<void()>& body) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child != 0) return child;
  try {
    body();
  } catch (const std::exception&) {
    _exit(1);
  }
  _exit(0);
}

int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

TEST_F(RdmaCm, CarriesPrivateDataAndCrossesTheDepths) {
  const std::string longest(255, 'x');
  client.connect(server.listen(), client_queues,
                 {.private_data = longest.data(),
                  .private_data_len = 255,
                  .responder_resources = 2,
                  .initiator_depth = 5});
  const Event request = server.expect(RDMA_CM_EVENT_CONNECT_REQUEST);
  EXPECT_EQ(request.private_data, longest);
  EXPECT_EQ(request.responder_resources, 5);
  EXPECT_EQ(request.initiator_depth, 2);
  EXPECT_EQ(rdma_get_dst_port(request.id), rdma_get_src_port(client.id));

  rdma_conn_param answer{.private_data = "yes",
                         .private_data_len = 3,
                         .responder_resources = 5,
                         .initiator_depth = 9,
                         .qp_num = server_queues.qp->qp_num};
  must(rdma_accept(request.id, &answer));
  EXPECT_EQ(client.expect(RDMA_CM_EVENT_CONNECT_RESPONSE).private_data, "yes");
  EXPECT_EQ(server.expect(RDMA_CM_EVENT_ESTABLISHED).initiator_depth, 2);
}

TEST_F(RdmaCm, ReportsARejectWithItsData) {
  client.connect(server.listen(), client_queues);
  must(rdma_reject(server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id, "busy", 4));
  const Event event = client.expect(RDMA_CM_EVENT_REJECTED);
  EXPECT_EQ(event.status, 28);
  EXPECT_EQ(event.private_data, "busy");
}

TEST_F(RdmaCm, ReportsAClosedPortAsRefused) {
  const TcpPort closed{false};
  client.connect(closed.number, client_queues);
  EXPECT_EQ(client.expect(RDMA_CM_EVENT_REJECTED).status, -ECONNREFUSED);
}

TEST_F(RdmaCm, ReportsAListenerThatGoesAwayAsAReset) {
  client.connect(server.listen(), client_queues);
  ASSERT_TRUE(wait_until([&] { return server.has_event(); }));
  must(rdma_destroy_id(std::exchange(server.id, nullptr)));
  EXPECT_EQ(client.expect(RDMA_CM_EVENT_REJECTED).status, -ECONNRESET);
  EXPECT_FALSE(server.has_event());
}

TEST_F(RdmaCm, RejectsARequestThatIsDestroyedUnanswered) {
  client.connect(server.listen(), client_queues);
  must(rdma_destroy_id(server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id));
  server.requests.clear();
  EXPECT_EQ(client.expect(RDMA_CM_EVENT_REJECTED).status, 28);
}

TEST_F(RdmaCm, AcceptsARequestAfterItsListenerHasGone) {
  client.connect(server.listen(), client_queues);
  rdma_cm_id* request = server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id;
  must(rdma_destroy_id(std::exchange(server.id, nullptr)));
  accept(request, server_queues);
  EXPECT_EQ(server.next_event().type, RDMA_CM_EVENT_ESTABLISHED);
}

TEST_F(RdmaCm, ServesMoreClientsThanItsBacklog) {
  const std::uint16_t port = server.listen(1);
  std::array<Queues, 5> queues;
  std::array<Channel, 5> clients;
  for (std::size_t i = 0; i < clients.size(); ++i) clients[i].connect(port, queues[i]);
  for (std::size_t i = 0; i < clients.size(); ++i)
    must(rdma_reject(server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id, "seen", 4));
  for (Channel& each : clients) EXPECT_EQ(each.next_event().private_data, "seen");
}

TEST_F(RdmaCm, SharesThePortsOfTcp) {
  const TcpPort taken{true};
  sockaddr_in address = loopback(taken.number);
  EXPECT_EQ(rdma_bind_addr(server.id, reinterpret_cast<sockaddr*>(&address)), -1);
  EXPECT_EQ(errno, EADDRINUSE);

  address = loopback(free_port());
  must(rdma_bind_addr(server.id, reinterpret_cast<sockaddr*>(&address)));
  EXPECT_EQ(rdma_bind_addr(client.id, reinterpret_cast<sockaddr*>(&address)), -1);
  EXPECT_EQ(errno, EADDRINUSE);
}

TEST_F(RdmaCm, LetsIdsShareAPortOnRequest) {
  sockaddr_in address = loopback(free_port());
  int on = 1;
  for (rdma_cm_id* id : {client.id, server.id}) {
    must(rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_REUSEADDR, &on, sizeof on));
    EXPECT_EQ(rdma_bind_addr(id, reinterpret_cast<sockaddr*>(&address)), 0);
  }
}

TEST_F(RdmaCm, MovesWaitingEventsWithAMigratedId) {
  sockaddr_in address = loopback(free_port());
  must(rdma_resolve_addr(client.id, nullptr, reinterpret_cast<sockaddr*>(&address), 1000));
  must(rdma_migrate_id(client.id, server.channel));
  EXPECT_FALSE(client.has_event());
  EXPECT_EQ(server.expect(RDMA_CM_EVENT_ADDR_RESOLVED).id, client.id);
  must(rdma_migrate_id(client.id, client.channel));
}

TEST_F(RdmaCm, RefusesDatagramsAndMulticast) {
  rdma_cm_id* id = nullptr;
  EXPECT_EQ(rdma_create_id(client.channel, &id, nullptr, RDMA_PS_UDP), -1);
  EXPECT_EQ(errno, EOPNOTSUPP);
  sockaddr_in address = loopback(0);
  EXPECT_EQ(rdma_join_multicast(client.id, reinterpret_cast<sockaddr*>(&address), nullptr), -1);
  EXPECT_EQ(errno, EOPNOTSUPP);
}

enum class Closer { client, server, both, queue_pair_error };

class TearDownBy : public RdmaCm, public testing::WithParamInterface<Closer> {};
INSTANTIATE_TEST_SUITE_P(RdmaCm, TearDownBy,
                         testing::Values(Closer::client, Closer::server, Closer::both,
                                         Closer::queue_pair_error));

TEST_P(TearDownBy, GivesEachSideOneDisconnectAndFlushesInOrder) {
  for (const Queues* queues : {&client_queues, &server_queues}) {
    queues->receive(1);
    queues->receive(2);
  }
  rdma_cm_id* accepted = connect(client, client_queues, server, server_queues);
  if (GetParam() == Closer::client || GetParam() == Closer::both) must(rdma_disconnect(client.id));
  if (GetParam() == Closer::server || GetParam() == Closer::both) must(rdma_disconnect(accepted));
  ibv_qp_attr error{.qp_state = IBV_QPS_ERR};
  if (GetParam() == Closer::queue_pair_error)
    must(ibv_modify_qp(client_queues.qp, &error, IBV_QP_STATE));
  client.expect(RDMA_CM_EVENT_DISCONNECTED);
  server.expect(RDMA_CM_EVENT_DISCONNECTED);

  EXPECT_EQ(rdma_disconnect(client.id), 0);
  EXPECT_EQ(rdma_disconnect(accepted), 0);
  for (const Queues* queues : {&client_queues, &server_queues}) {
    queues->receive(3);
    queues->send("late", 4);
    for (std::uint64_t id = 1; id <= 4; ++id) {
      const ibv_wc completion = queues->next_completion();
      EXPECT_EQ(completion.wr_id, id);
      EXPECT_EQ(completion.status, IBV_WC_WR_FLUSH_ERR);
    }
    ibv_wc extra;
    EXPECT_EQ(ibv_poll_cq(queues->cq, 1, &extra), 0);
  }
  for (Channel* side : {&client, &server})
    EXPECT_EQ(side->next_event().type, RDMA_CM_EVENT_TIMEWAIT_EXIT);
}

TEST_F(RdmaCm, DisconnectsThePeerOfADestroyedQueuePair) {
  connect(client, client_queues, server, server_queues);
  must(ibv_destroy_qp(std::exchange(client_queues.qp, nullptr)));
  EXPECT_EQ(server.next_event().type, RDMA_CM_EVENT_DISCONNECTED);
  EXPECT_EQ(client.next_event().type, RDMA_CM_EVENT_DISCONNECTED);
}

class PeerProcess : public RdmaCm, public testing::WithParamInterface<void (*)()> {};
INSTANTIATE_TEST_SUITE_P(RdmaCm, PeerProcess,
                         testing::Values(
                             +[] { raise(SIGKILL); }, +[] { std::exit(0); }),
                         [](const auto& which) { return which.index == 0 ? "Killed" : "Exits"; });

TEST_P(PeerProcess, IsForkedConnectsAndEndsWithALiveConnection) {
  const std::uint16_t port = server.listen();
  const pid_t child = in_child([&] {
    const Queues queues;
    Channel own;
    own.connect(port, queues);
    own.expect(RDMA_CM_EVENT_CONNECT_RESPONSE);
    queues.send("last words");
    GetParam()();
  });
  server_queues.receive(1);
  server_queues.receive(2, 64);
  accept(server.expect(RDMA_CM_EVENT_CONNECT_REQUEST).id, server_queues);
  server.expect(RDMA_CM_EVENT_ESTABLISHED);
  server.expect(RDMA_CM_EVENT_DISCONNECTED);
  EXPECT_EQ(server_queues.next_completion().status, IBV_WC_SUCCESS);
  EXPECT_EQ(server_queues.text(0, 10), "last words");
  EXPECT_EQ(server_queues.next_completion().status, IBV_WC_WR_FLUSH_ERR);
  EXPECT_NE(status_of(child), W_EXITCODE(1, 0));
  EXPECT_EQ(server.next_event().type, RDMA_CM_EVENT_TIMEWAIT_EXIT);
}

TEST_F(RdmaCm, KeepsItsConnectionsWhenAForkedChildExits) {
  server_queues.receive(1);
  connect(client, client_queues, server, server_queues);
  ASSERT_EQ(status_of(in_child([&] {
              close(client.channel->fd);
              std::exit(0);
            })),
            0);
  client_queues.send("still here");
  EXPECT_EQ(server_queues.next_completion().status, IBV_WC_SUCCESS);
  EXPECT_FALSE(client.has_event());
}

TEST_F(RdmaCm, DoesNotBlockInASecondSynchronousDisconnect) {
  connect(client, client_queues, server, server_queues);
  must(rdma_migrate_id(client.id, nullptr));
  EXPECT_EQ(rdma_disconnect(client.id), 0);
  EXPECT_EQ(rdma_disconnect(client.id), -1);
  EXPECT_EQ(errno, EINVAL);
}

TEST(RdmaCmProcess, SurvivesDestroyingTheQueuePairOfAnIdThatHasNone) {
  const Channel channel;
  errno = 0;
  rdma_destroy_qp(channel.id);
  EXPECT_EQ(errno, EINVAL);
}

TEST(RdmaCmProcess, ExitsFromASignalHandlerInTheMiddleOfAVerb) {
  for (int attempt = 0; attempt < 3; ++attempt) {
    const pid_t child = in_child([] {
      const Queues a;
      const Queues b;
      Channel client;
      Channel server;
      connect(client, a, server, b);
      // NOLINTNEXTLINE(bugprone-signal-handler): programs do this.
      std::signal(SIGALRM, [](int) { std::exit(0); });
      ualarm(10'000, 0);
      for (;;) {
        a.write("data", b.address(), b.mr->rkey);
        a.next_completion();
      }
    });
    EXPECT_EQ(status_of(child), 0);
  }
}

TEST_F(RdmaCm, LeavesAloneAFileThatTookAChannelsNumber) {
  std::array<int, 2> ends{};
  must(pipe(ends.data()));
  const std::string_view line = "a line for the log";
  EXPECT_EQ(status_of(in_child([&] {
              const int fd = dup2(ends[1], client.channel->fd);
              must(write(fd, line.data(), line.size()) == std::ssize(line) ? 0 : -1);
            })),
            0);
  close(ends[1]);
  std::array<char, 64> got{};
  EXPECT_EQ(read(ends[0], got.data(), got.size()), line.size());
  close(ends[0]);
}

TEST_F(RdmaCm, HonoursNonBlockingChannels) {
  must(fcntl(client.channel->fd, F_SETFL, O_NONBLOCK));
  rdma_cm_event* event = nullptr;
  EXPECT_EQ(rdma_get_cm_event(client.channel, &event), -1);
  EXPECT_EQ(errno, EAGAIN);
}

// Each of the three calls that wait for an event.
class BlockedIn : public RdmaCm, public testing::WithParamInterface<std::string> {
 protected:
  int wait() const {
    rdma_cm_event* event = nullptr;
    ibv_cq* cq = nullptr;
    void* context = nullptr;
    ibv_async_event async;
    if (GetParam() == "cm") return rdma_get_cm_event(client.channel, &event);
    if (GetParam() == "cq") return ibv_get_cq_event(client_queues.channel, &cq, &context);
    return ibv_get_async_event(the_context(), &async);
  }
};
INSTANTIATE_TEST_SUITE_P(RdmaCm, BlockedIn, testing::Values("cm", "cq", "async"),
                         [](const auto& which) { return which.param; });

TEST_P(BlockedIn, IsInterruptedByASignal) {
  struct sigaction without_restart{};
  without_restart.sa_handler = [](int) {};
  must(sigaction(SIGUSR1, &without_restart, nullptr));
  std::atomic<int> error{0};
  std::thread waiter{[&] { error = wait() == -1 ? errno : -1; }};
  EXPECT_TRUE(wait_until([&] {
    pthread_kill(waiter.native_handle(), SIGUSR1);
    return error != 0;
  }));
  waiter.join();
  EXPECT_EQ(error, EINTR);
}

TEST_P(BlockedIn, CanBeCancelled) {
  bool returned = false;
  std::thread waiter{[&] {
    wait();
    returned = true;
  }};
  must(pthread_cancel(waiter.native_handle()));
  waiter.join();
  EXPECT_FALSE(returned);
  // No lock was left held.
  connect(client, client_queues, server, server_queues);
}

TEST(RdmaCmThreads, ConnectAndTalkAtOnce) {
  std::atomic<int> delivered{0};
  const auto converse = [&] {
    for (int round = 0; round < 20; ++round) {
      const Queues sender;
      const Queues receiver;
      Channel client;
      Channel server;
      receiver.receive(1);
      connect(client, sender, server, receiver);
      sender.send("ping");
      if (receiver.next_completion().status == IBV_WC_SUCCESS) ++delivered;
    }
  };
  {
    const std::array<std::jthread, 4> threads{std::jthread{converse}, std::jthread{converse},
                                              std::jthread{converse}, std::jthread{converse}};
  }
  EXPECT_EQ(delivered, 80);
}

}  // namespace
}  // namespace iwarp::test
