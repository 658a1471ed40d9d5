// host STEP...: somebody else's program, which takes the steps in turn. It knows only rdma-core.
#include <pthread.h>
#include <rdma/rdma_verbs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#ifdef HOST_USES_LTTNG
#include <lttng/tracef.h>
#endif

namespace {

void must(bool worked, const char* what) {
  if (worked) return;
  std::perror(what);
  std::_Exit(1);
}

rdma_cm_id* endpoint(const std::string& port, int flags) {
  const rdma_addrinfo hints{.ai_flags = flags, .ai_port_space = RDMA_PS_TCP};
  rdma_addrinfo* where = nullptr;
  must(rdma_getaddrinfo("127.0.0.1", port.c_str(), &hints, &where) == 0, "rdma_getaddrinfo");
  ibv_qp_init_attr queues{.cap = {2, 2, 1, 1}, .sq_sig_all = 1};
  rdma_cm_id* id = nullptr;
  must(rdma_create_ep(&id, where, nullptr, &queues) == 0, "rdma_create_ep");
  rdma_freeaddrinfo(where);
  return id;
}

void converse(rdma_cm_id* id, int (*open)(rdma_cm_id*, rdma_conn_param*)) {
  constexpr std::size_t kSize = 512;
  std::vector<char> buffer(2 * kSize);
  ibv_mr* region = rdma_reg_msgs(id, buffer.data(), buffer.size());
  must(region != nullptr && open(id, nullptr) == 0, "connecting");
  for (char round = 1; round < 50; ++round) {
    ibv_wc done{};
    buffer[kSize] = round;
    must(rdma_post_recv(id, nullptr, buffer.data(), kSize, region) == 0 &&
             rdma_post_send(id, nullptr, &buffer[kSize], kSize, region, 0) == 0 &&
             rdma_get_send_comp(id, &done) == 1 && rdma_get_recv_comp(id, &done) == 1 &&
             buffer[0] == round,
         "exchanging");
  }
  rdma_disconnect(id);
  rdma_dereg_mr(region);
}

void use_rdma() {
  rdma_cm_id* listener = endpoint("0", RAI_PASSIVE);
  must(rdma_listen(listener, 1) == 0, "rdma_listen");
  rdma_cm_id* client = endpoint(std::to_string(ntohs(rdma_get_src_port(listener))), 0);
  std::thread caller{converse, client, rdma_connect};
  rdma_cm_id* server = nullptr;
  must(rdma_get_request(listener, &server) == 0, "rdma_get_request");
  converse(server, rdma_accept);
  caller.join();
  for (rdma_cm_id* id : {server, client, listener}) rdma_destroy_ep(id);
}

// The child takes the remaining steps.
void fork_and_wait() {
  const pid_t child = fork();
  if (child == 0) return;
  int status = 0;
  must(waitpid(child, &status, 0) == child && status == 0, "the child");
  std::exit(0);
}

// So many that glibc unmaps some of the stacks that it keeps.
void run_threads() {
  std::array<std::jthread, 8> threads;
  for (std::jthread& thread : threads) thread = std::jthread{[] {}};
}

void race() {
  static volatile int shared = 0;
  const std::jthread other{[] { shared = 1; }};
  shared = shared + 1;
}

void use_after_free() {
  int* volatile number = new int;
  delete number;
  *number = 0;  // NOLINT(clang-analyzer-cplusplus.NewDelete)
}

// Real-time signals queue, so that none is hidden by another. The second kind ends the count.
void count_signals() {
  sigset_t both;
  sigemptyset(&both);
  sigaddset(&both, SIGRTMIN);
  sigaddset(&both, SIGRTMIN + 1);
  sigprocmask(SIG_BLOCK, &both, nullptr);
  std::puts("ready");
  int count = 0;
  while (sigwaitinfo(&both, nullptr) == SIGRTMIN) ++count;
  std::printf("%d\n", count);
}

void take(char** steps);

// Another thread takes the remaining steps, once this one has gone.
void end_this_thread(char** remaining) {
  std::thread{[remaining, before = pthread_self()] {
    pthread_join(before, nullptr);
    take(remaining);
  }}.detach();
  pthread_exit(nullptr);
}

void take_simple(std::string_view step) {
  if (step == "rdma") return use_rdma();
  if (step == "fork") return fork_and_wait();
  if (step == "threads") return run_threads();
  if (step == "race") return race();
  if (step == "use-after-free") return use_after_free();
  if (step == "count-signals") return count_signals();
  if (step == "own-group") return must(setpgid(0, 0) == 0, "setpgid");
  if (step == "clearenv") return must(clearenv() == 0, "clearenv");
  if (step == "setuid") return must(setuid(65534) == 0, "setuid");
  if (step == "at-exit") return must(std::atexit([] { std::puts("exit"); }) == 0, "atexit");
  if (step == "read") return must(std::getchar() != EOF, "read");
  if (step == "print") return must(std::puts("step") >= 0, "puts");
#ifdef HOST_USES_LTTNG
  if (step == "tracef") return [] { lttng_ust_tracef("the host's own"); }();
#endif
  must(false, "unknown step");
}

void take(char** steps) {  // NOLINT(misc-no-recursion)
  for (; *steps != nullptr; ++steps) {
    if (std::string_view{*steps} == "pthread-exit") end_this_thread(steps + 1);
    take_simple(*steps);
  }
}

}  // namespace

int main(int /*argc*/, char** argv) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  take(argv + 1);
}
