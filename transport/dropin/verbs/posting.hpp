// Translates work requests.
#pragma once

#include "transport/core/memory/slices.hpp"
#include "transport/dropin/verbs/objects.hpp"

namespace iwarp::dropin {

// The two types are laid out alike.
inline std::span<const Slice> as_slices(const ibv_sge* list, int count) {
  static_assert(sizeof(Slice) == sizeof(ibv_sge) &&
                offsetof(Slice, length) == offsetof(ibv_sge, length) &&
                offsetof(Slice, stag) == offsetof(ibv_sge, lkey));
  if (count < 0 || std::cmp_greater(count, core::kMaxSlices))
    throw_error(EINVAL, "too many scatter/gather entries");
  std::atomic_signal_fence(std::memory_order_seq_cst);  // no store of an ibv_sge moves past this
  return {reinterpret_cast<const Slice*>(list), static_cast<std::size_t>(count)};
}

// Queues one request, ignoring its `next`. Throws if it is refused.
void post(Qp& qp, const ibv_send_wr& request);
// Throws as post() would, except for want of room, and queues nothing.
void check(Qp& qp, const ibv_send_wr& request);

// Calls `post_one` for each request of a list, up to the first that throws.
template <typename Request, typename PostOne>
int post_list(const char* verb, Request* request, Request** bad, PostOne post_one) {
  const int error = error_of<DataPathCancellationOff>(verb, [&] {
    for (; request != nullptr; request = request->next) post_one(*request);
  });
  if (error != 0 && bad != nullptr) *bad = request;
  return error;
}

// For a queue pair and for a shared receive queue.
template <typename Queue>
int post_receives(const char* verb, Queue& queue, ibv_recv_wr* list, ibv_recv_wr** bad) {
  return post_list(verb, list, bad, [&](const ibv_recv_wr& request) {
    queue.post(ReceiveRequest{request.wr_id, as_slices(request.sg_list, request.num_sge)});
  });
}

}  // namespace iwarp::dropin
