#include "tests/fuzz/spinner/queues.hpp"

#include <array>
#include <span>
#include <thread>
#include <utility>

namespace iwarp::spinner {
namespace {

constexpr std::uint32_t kDepth = 32;
constexpr int kOwnCompletions = 8 * kDepth;
constexpr std::uint32_t kMemorySize = 80'000;  // more than one FPDU
constexpr std::uint32_t kLentSize = 4096;
constexpr std::size_t kGuardBytes = 64;
constexpr std::byte kUntouched{0x5A};
constexpr unsigned kPeersAccess =
    IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC;
constexpr unsigned kAllAccess = kPeersAccess | IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND;

std::uint64_t address_of(const ibv_mr* region) {
  return reinterpret_cast<std::uintptr_t>(region->addr);
}

bool is_untouched(Bytes bytes) {
  return std::ranges::all_of(bytes, [](std::byte byte) { return byte == kUntouched; });
}

}  // namespace

Queues::Queues(Commons& commons, Choices& choices, rdma_cm_id* id)
    : commons_{commons},
      account_{commons.open_account()},
      id_{id},
      domain_{choices.flag() ? commons.domain
                             : made(ibv_alloc_pd(commons.context), "ibv_alloc_pd")},
      channel_{choices.flag()
                   ? nullptr
                   : made(ibv_create_comp_channel(commons.context), "ibv_create_comp_channel")},
      completions_{channel_ == nullptr
                       ? commons.completions
                       : made(ibv_create_cq(commons.context, kOwnCompletions, nullptr, channel_, 0),
                              "ibv_create_cq")},
      memory_(kMemorySize + 2 * kGuardBytes, kUntouched),
      region_{
          made(ibv_reg_mr(domain_, &memory_[kGuardBytes], kMemorySize, kAllAccess), "ibv_reg_mr")},
      lent_memory_(kLentSize),
      lent_region_{
          made(ibv_reg_mr(domain_, lent_memory_.data(), kLentSize, kAllAccess), "ibv_reg_mr")},
      window_{made(ibv_alloc_mw(domain_, IBV_MW_TYPE_1), "ibv_alloc_mw")} {
  if (channel_ != nullptr) set_blocking(channel_->fd, false);
  ibv_qp_init_attr wanted{.send_cq = completions_,
                          .recv_cq = completions_,
                          .srq = choices.one_in(4) ? commons.receives : nullptr,
                          .cap = {kDepth, kDepth, 1, 1, 64},
                          .qp_type = IBV_QPT_RC};
  if (id != nullptr) worked(rdma_create_qp(id, domain_, &wanted), "rdma_create_qp");
  queue_pair_ = id != nullptr ? id->qp : made(ibv_create_qp(domain_, &wanted), "ibv_create_qp");
  card_ = {.address = address_of(region_),
           .lent_address = address_of(lent_region_),
           .key = region_->rkey,
           .lent_key = lent_region_->rkey,
           .window_key = ibv_inc_rkey(window_->rkey),
           .receive_size = wanted.srq != nullptr ? Commons::kSharedReceiveSize : kMemorySize};
  for (std::size_t receives = choices.up_to(8); receives != 0; --receives) post_receive();
}

void Queues::learn_of_peer(const Card& peer) {
  peer_ = peer;
  knows_peer_.store(true, std::memory_order_release);
}

void Queues::connect_by_hand(const Queues& peer) {
  learn_of_peer(peer.card());
  ibv_qp_attr attributes{.qp_state = IBV_QPS_INIT,
                         .dest_qp_num = peer.queue_pair_->qp_num,
                         .qp_access_flags = kPeersAccess,
                         .ah_attr = {.is_global = 1, .port_num = 1},
                         .port_num = 1};
  worked(ibv_query_gid(commons_.context, 1, 0, &attributes.ah_attr.grh.dgid), "ibv_query_gid");
  worked(ibv_modify_qp(queue_pair_, &attributes, IBV_QP_STATE | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS),
         "ibv_modify_qp");
  attributes.qp_state = IBV_QPS_RTR;
  // A strict device refuses.
  if (worked(ibv_modify_qp(queue_pair_, &attributes, IBV_QP_STATE | IBV_QP_AV | IBV_QP_DEST_QPN),
             "ibv_modify_qp", {EINVAL})) {
    move_to(IBV_QPS_RTS);
  }
}

void Queues::move_to(ibv_qp_state state) {
  ibv_qp_attr attributes{.qp_state = state};
  worked(ibv_modify_qp(queue_pair_, &attributes, IBV_QP_STATE), "ibv_modify_qp");
}

ibv_send_wr Queues::choose_send(Choices& choices, ibv_sge& slice) {
  const Card peer = knows_peer_.load(std::memory_order_acquire) ? peer_ : Card{};
  ibv_send_wr request{
      .sg_list = &slice,
      .num_sge = 1,
      .opcode = choices.among({IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE,
                               IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_RDMA_READ,
                               IBV_WR_RDMA_READ, IBV_WR_ATOMIC_FETCH_AND_ADD}),
      .send_flags =
          choices.up_to<unsigned>(IBV_SEND_FENCE | IBV_SEND_SIGNALED | IBV_SEND_SOLICITED)};
  slice = {address_of(region_),
           choices.among({0U, 1U, 64U, 64U, 256U, 2000U, kLentSize, kMemorySize}), region_->lkey};
  request.wr.rdma = {peer.address, peer.key};
  if (request.opcode == IBV_WR_SEND || request.opcode == IBV_WR_SEND_WITH_IMM) {
    slice.length = std::min(slice.length, peer.receive_size);
  } else if (request.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
    slice.length = 8;
    request.wr.atomic = {.remote_addr = peer.address, .compare_add = 1, .rkey = peer.key};
  } else if (slice.length <= kLentSize && choices.one_in(4)) {
    request.wr.rdma = {peer.lent_address, peer.lent_key};
  } else if (choices.one_in(256)) {
    // The first is just outside, and the second is right only after one bind.
    request.wr.rdma = {peer.address - 1, peer.key};
    if (choices.flag()) request.wr.rdma = {peer.address, peer.window_key};
  }
  if (peer.key == 0) request = {.opcode = IBV_WR_SEND, .send_flags = request.send_flags};
  if (slice.length <= 64 && choices.flag()) {
    static constexpr std::array<std::byte, 64> kInline{};
    if (request.opcode == IBV_WR_SEND || request.opcode == IBV_WR_RDMA_WRITE) {
      request.send_flags |= IBV_SEND_INLINE;
      slice.addr = reinterpret_cast<std::uintptr_t>(kInline.data());
    }
  }
  const bool is_signaled = (request.send_flags & IBV_SEND_SIGNALED) != 0;
  request.wr_id = commons_.record_request(is_signaled ? &account_ : nullptr);
  return request;
}

void Queues::post_sends(Choices& choices) {
  std::array<ibv_send_wr, 4> requests{};
  std::array<ibv_sge, requests.size()> slices{};
  const std::size_t count = choices.flag() ? 1 : 1 + choices.up_to(requests.size() - 1);
  for (std::size_t index = 0; index < count; ++index) {
    requests.at(index) = choose_send(choices, slices.at(index));
    if (index != 0) requests.at(index - 1).next = &requests.at(index);
  }
  ibv_send_wr* refused = nullptr;
  if (worked(ibv_post_send(queue_pair_, requests.data(), &refused), "ibv_post_send",
             {EINVAL, ENOMEM})) {
    return;
  }
  fuzz::require(refused != nullptr, "a refusal names the request");
  for (; refused != nullptr; refused = refused->next) commons_.settle_request(refused->wr_id);
}

void Queues::post_receive() {
  if (queue_pair_->srq != nullptr) {
    commons_.post_shared_receive();
    return;
  }
  // A failed queue pair takes any number, and the completion queue would overflow.
  if (account_.load(std::memory_order_relaxed) >= int{kDepth}) return;
  ibv_sge slice{address_of(region_), kMemorySize, region_->lkey};
  ibv_recv_wr request{.wr_id = commons_.record_request(&account_), .sg_list = &slice, .num_sge = 1};
  ibv_recv_wr* refused = nullptr;
  if (!worked(ibv_post_recv(queue_pair_, &request, &refused), "ibv_post_recv", {ENOMEM})) {
    commons_.settle_request(request.wr_id);
  }
}

void Queues::poll(Choices& choices) { commons_.poll(completions_, choices.among({16, 16, 1, 0})); }

void Queues::take_notification() {
  ibv_cq* queue = nullptr;
  void* context = nullptr;
  if (!worked(ibv_get_cq_event(channel_, &queue, &context), "ibv_get_cq_event", {EAGAIN})) return;
  fuzz::require(queue == completions_, "a notification names its queue");
  ibv_ack_cq_events(queue, 1);
}

void Queues::use_notifications(Choices& choices) {
  if (channel_ == nullptr) return;
  take_notification();
  worked(ibv_req_notify_cq(completions_, choices.flag() ? 1 : 0), "ibv_req_notify_cq");
}

void Queues::query_and_resize(Choices& choices) {
  ibv_qp_attr attributes{};
  ibv_qp_init_attr made_with{};
  worked(ibv_query_qp(queue_pair_, &attributes, IBV_QP_STATE, &made_with), "ibv_query_qp");
  fuzz::require(made_with.send_cq == completions_, "a query is about its queue pair");
  if (channel_ == nullptr) return;
  const std::scoped_lock lock{changes_};
  worked(ibv_resize_cq(completions_, kOwnCompletions + choices.any<std::uint8_t>()),
         "ibv_resize_cq");
}

void Queues::change_lent_region(Choices& choices) {
  const std::scoped_lock lock{changes_};
  if (lent_region_ == nullptr) return;
  if (choices.flag()) {
    worked(ibv_rereg_mr(lent_region_, IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0,
                        static_cast<int>(kAllAccess)),
           "ibv_rereg_mr");
    return;
  }
  worked(ibv_dereg_mr(std::exchange(lent_region_, nullptr)), "ibv_dereg_mr");
  std::ranges::fill(lent_memory_, kUntouched);
}

void Queues::bind_window(Choices& choices) {
  const std::scoped_lock lock{changes_};
  ibv_mw_bind bind{.wr_id = commons_.record_request(&account_),
                   .send_flags = IBV_SEND_SIGNALED,
                   .bind_info = {region_, address_of(region_), choices.among({kLentSize, 0U}),
                                 IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE}};
  if (!worked(ibv_bind_mw(queue_pair_, window_, &bind), "ibv_bind_mw", {EINVAL, ENOMEM})) {
    commons_.settle_request(bind.wr_id);
  }
}

// If a completion or its notification is lost, the watchdog ends this.
void Queues::wait_for_completions() {
  if (channel_ != nullptr) set_blocking(channel_->fd, true);
  while (account_.load(std::memory_order_relaxed) != 0) {
    worked(ibv_req_notify_cq(completions_, 0), "ibv_req_notify_cq");
    if (commons_.poll(completions_, 16) != 0) continue;
    if (channel_ != nullptr) {
      take_notification();
    } else {
      std::this_thread::yield();  // another thread has polled it
    }
  }
}

void Queues::destroy() {
  if (id_ != nullptr) {
    rdma_destroy_qp(id_);
  } else {
    worked(ibv_destroy_qp(queue_pair_), "ibv_destroy_qp");
  }
  worked(ibv_dealloc_mw(window_), "ibv_dealloc_mw");
  worked(ibv_dereg_mr(region_), "ibv_dereg_mr");
  fuzz::require(is_untouched(Bytes{memory_}.first(kGuardBytes)) &&
                    is_untouched(Bytes{memory_}.last(kGuardBytes)) &&
                    (lent_region_ != nullptr || is_untouched(lent_memory_)),
                "no byte lands outside a region");
  if (lent_region_ != nullptr) worked(ibv_dereg_mr(lent_region_), "ibv_dereg_mr");
  if (channel_ != nullptr) {
    worked(ibv_destroy_cq(completions_), "ibv_destroy_cq");
    worked(ibv_destroy_comp_channel(channel_), "ibv_destroy_comp_channel");
  }
  if (domain_ != commons_.domain) worked(ibv_dealloc_pd(domain_), "ibv_dealloc_pd");
}

}  // namespace iwarp::spinner
