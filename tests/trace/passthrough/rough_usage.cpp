// Does what stock programs do not, and prints every result, so that runs can be compared.
#include <fcntl.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>

namespace {

constexpr int kUntouched = EDOM;

void report(const char* what, int result) {
  const int error = errno;
  std::printf("%s: %d, errno %d\n", what, result, error);
  errno = kUntouched;
}

// Moving a queue pair to the error state flushes its receives.
ibv_qp* flushed_qp(ibv_pd* pd, ibv_cq* cq, ibv_srq* srq, std::uint64_t first_id) {
  ibv_qp_init_attr wanted{
      .send_cq = cq, .recv_cq = cq, .srq = srq, .cap = {2, 2, 1, 1}, .qp_type = IBV_QPT_RC};
  ibv_qp* qp = ibv_create_qp(pd, &wanted);
  ibv_recv_wr second{.wr_id = first_id + 1};
  ibv_recv_wr first{.wr_id = first_id, .next = &second};
  ibv_recv_wr* refused = nullptr;
  if (srq == nullptr) report("post", ibv_post_recv(qp, &first, &refused));
  ibv_qp_attr failed{.qp_state = IBV_QPS_ERR};
  report("modify", ibv_modify_qp(qp, &failed, IBV_QP_STATE));
  return qp;
}

void fail_completions(ibv_pd* pd) {
  ibv_cq* plain = ibv_create_cq(pd->context, 4, nullptr, nullptr, 0);
  flushed_qp(pd, plain, nullptr, 1);
  ibv_wc completions[4];
  report("poll", ibv_poll_cq(plain, 4, completions));
  report("destroy a CQ in use", ibv_destroy_cq(plain));

  ibv_cq_init_attr_ex wanted{.cqe = 4, .wc_flags = IBV_WC_EX_WITH_QP_NUM};
  ibv_cq_ex* extended = ibv_create_cq_ex(pd->context, &wanted);
  flushed_qp(pd, ibv_cq_ex_to_cq(extended), nullptr, 3);
  ibv_poll_cq_attr none{};
  report("start", ibv_start_poll(extended, &none));
  report("next", ibv_next_poll(extended));
  report("no next", ibv_next_poll(extended));
  ibv_end_poll(extended);
}

void take_async_event(ibv_pd* pd) {
  ibv_srq_init_attr wanted{.attr = {.max_wr = 1, .max_sge = 1}};
  ibv_qp* qp = flushed_qp(pd, ibv_create_cq(pd->context, 4, nullptr, nullptr, 0),
                          ibv_create_srq(pd, &wanted), 0);
  ibv_async_event event{};
  report("async event", ibv_get_async_event(pd->context, &event));
  ibv_ack_async_event(&event);
  report("destroy", ibv_destroy_qp(qp));
}

void* wait_cancelled(void* channel) {
  pthread_cancel(pthread_self());
  rdma_cm_event* event = nullptr;
  rdma_get_cm_event(static_cast<rdma_event_channel*>(channel), &event);
  return nullptr;
}

void misuse_channel() {
  rdma_event_channel* channel = rdma_create_event_channel();
  pthread_t waiter{};
  void* end = nullptr;
  pthread_create(&waiter, nullptr, wait_cancelled, channel);
  pthread_join(waiter, &end);
  errno = kUntouched;
  report("cancelled", end == PTHREAD_CANCELED ? 1 : 0);

  fcntl(channel->fd, F_SETFL, O_NONBLOCK);
  rdma_cm_event* event = nullptr;
  report("no event", rdma_get_cm_event(channel, &event));
  report("acknowledge nothing", rdma_ack_cm_event(nullptr));
  rdma_cm_id* id = nullptr;
  report("create", rdma_create_id(channel, &id, nullptr, RDMA_PS_TCP));
  report("reject no request", rdma_reject(id, nullptr, 0));
  report("destroy", rdma_destroy_id(id));
}

}  // namespace

int main() {
  ibv_context* context = ibv_open_device(ibv_get_device_list(nullptr)[0]);
  ibv_pd* pd = ibv_alloc_pd(context);
  errno = kUntouched;
  fail_completions(pd);
  take_async_event(pd);
  misuse_channel();
}
