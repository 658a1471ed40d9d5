#include "tests/fuzz/spinner/commons.hpp"

#include <array>
#include <span>

namespace iwarp::spinner {
namespace {

using fuzz::require;

constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr std::size_t kSharedReceives = 1024;

ibv_srq* make_shared_receives(ibv_pd* domain) {
  ibv_srq_init_attr wanted{.attr = {.max_wr = 32, .max_sge = 1}};
  return made(ibv_create_srq(domain, &wanted), "ibv_create_srq");
}

}  // namespace

Commons::Commons(ibv_context* device, std::size_t capacity)
    : context{device},
      domain{made(ibv_alloc_pd(device), "ibv_alloc_pd")},
      completions{made(ibv_create_cq(device, 4096, nullptr, nullptr, 0), "ibv_create_cq")},
      receives{make_shared_receives(domain)},
      accounts_(capacity),
      requests_(capacity),
      receive_memory_(kSharedReceives * kSharedReceiveSize),
      receive_region_{made(ibv_reg_mr(domain, receive_memory_.data(), receive_memory_.size(),
                                      unsigned{IBV_ACCESS_LOCAL_WRITE}),
                           "ibv_reg_mr")} {}

Commons::Account& Commons::open_account() {
  return accounts_.at(next_account_.fetch_add(1, kRelaxed));
}

std::uint64_t Commons::record_request(Account* account) {
  const std::size_t id = next_request_.fetch_add(1, kRelaxed);
  requests_.at(id).account.store(account, kRelaxed);
  requests_.at(id).is_open.store(true, kRelaxed);
  if (account != nullptr) account->fetch_add(1, kRelaxed);
  return id;
}

void Commons::settle_request(std::uint64_t id) {
  require(id < requests_.size() && requests_[id].is_open.exchange(false, kRelaxed),
          "a request completes once, and only if it was taken");
  if (Account* account = requests_[id].account.load(kRelaxed)) account->fetch_sub(1, kRelaxed);
}

int Commons::poll(ibv_cq* queue, int most) {
  std::array<ibv_wc, 16> taken{};
  const int count = ibv_poll_cq(queue, std::min<int>(most, taken.size()), taken.data());
  require(count >= 0 && count <= most, "a poll gives at most what it was asked for");
  for (const ibv_wc& completion : std::span{taken}.first(count)) {
    settle_request(completion.wr_id);
    if (completion.status == IBV_WC_SUCCESS) successes.fetch_add(1, kRelaxed);
  }
  return count;
}

void Commons::post_shared_receive() {
  const std::size_t index = next_receive_.fetch_add(1, kRelaxed);
  if (index >= kSharedReceives) return;
  ibv_sge slice{reinterpret_cast<std::uintptr_t>(&receive_memory_[index * kSharedReceiveSize]),
                kSharedReceiveSize, receive_region_->lkey};
  ibv_recv_wr request{.wr_id = record_request(nullptr), .sg_list = &slice, .num_sge = 1};
  ibv_recv_wr* refused = nullptr;
  if (!worked(ibv_post_srq_recv(receives, &request, &refused), "ibv_post_srq_recv", {ENOMEM})) {
    settle_request(request.wr_id);
    ibv_srq_attr limit{.srq_limit = 30};
    worked(ibv_modify_srq(receives, &limit, IBV_SRQ_LIMIT), "ibv_modify_srq");
  }
}

void Commons::take_async_event() const {
  ibv_async_event event{};
  if (!worked(ibv_get_async_event(context, &event), "ibv_get_async_event", {EAGAIN})) return;
  require(event.event_type != IBV_EVENT_CQ_ERR, "a queue with room does not overflow");
  ibv_ack_async_event(&event);
}

void Commons::close() {
  worked(ibv_destroy_srq(receives), "ibv_destroy_srq");
  worked(ibv_destroy_cq(completions), "ibv_destroy_cq");
  worked(ibv_dereg_mr(receive_region_), "ibv_dereg_mr");
  worked(ibv_dealloc_pd(domain), "ibv_dealloc_pd");
}

}  // namespace iwarp::spinner
