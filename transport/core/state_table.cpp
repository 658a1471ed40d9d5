#include "transport/core/state_table.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "transport/core/limits.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::core {
namespace {

using Effect = Transition::Effect;

constexpr unsigned kReset = 1U << IBV_QPS_RESET;
constexpr unsigned kInit = 1U << IBV_QPS_INIT;
constexpr unsigned kRtr = 1U << IBV_QPS_RTR;
constexpr unsigned kRts = 1U << IBV_QPS_RTS;
constexpr unsigned kSqd = 1U << IBV_QPS_SQD;
constexpr unsigned kSqe = 1U << IBV_QPS_SQE;
constexpr unsigned kError = 1U << IBV_QPS_ERR;
constexpr unsigned kAny = ~0U;

constexpr int kPort = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS | IBV_QP_QKEY;
constexpr int kPeer = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                      IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
constexpr int kRetries = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY;
constexpr int kSending = kRetries | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC;
constexpr int kAtRtr = IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX | IBV_QP_QKEY;
constexpr int kInRts = IBV_QP_CUR_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER |
                       IBV_QP_PATH_MIG_STATE | IBV_QP_QKEY;
constexpr int kInSqd = kPort | kRetries | IBV_QP_AV | IBV_QP_MAX_QP_RD_ATOMIC |
                       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER | IBV_QP_PATH_MIG_STATE;

constexpr int attributes_of(ibv_qp_type type) {
  if (type == IBV_QPT_UD) {
    return IBV_QP_CUR_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
           IBV_QP_QKEY | IBV_QP_SQ_PSN;
  }
  constexpr int kReliability =
      kRetries | IBV_QP_MIN_RNR_TIMER | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_MAX_DEST_RD_ATOMIC;
  return ~(IBV_QP_QKEY | (type == IBV_QPT_UC ? kReliability : 0));
}

// clang-format off
constexpr auto kTransitions = std::to_array<Transition>({
  // from         to             required                  optional  effect          skips
  {kReset,        IBV_QPS_INIT,  kPort},
  {kInit,         IBV_QPS_INIT,  0,                        kPort},
  {kInit,         IBV_QPS_RTR,   kPeer,                    kAtRtr},
  {kRtr,          IBV_QPS_RTS,   kSending,                 kInRts},
  {kRts,          IBV_QPS_RTS,   0,                        kInRts},
  {kRts,          IBV_QPS_SQD,   0,      IBV_QP_EN_SQD_ASYNC_NOTIFY, Effect::drain},
  {kSqd,          IBV_QPS_SQD,   0,                        kInSqd},
  {kSqd,          IBV_QPS_RTS,   0,                        kInRts,   Effect::resume},
  {kSqe,          IBV_QPS_RTS,   0,                        kInRts},
  {kAny,          IBV_QPS_RESET, 0,                        0,        Effect::clear},
  {~kReset,       IBV_QPS_ERR,   0,                        0,        Effect::flush},

  // InfiniBand has none of these, but they can do no harm.
  {kReset,        IBV_QPS_RTR,   kPort | kPeer,            0,        Effect::none,   true},
  {kReset,        IBV_QPS_RTS,   kPort | kPeer | kSending, kInRts,   Effect::none,   true},
  {kInit,         IBV_QPS_RTS,   kPeer | kSending,         kInRts,   Effect::none,   true},
  {kRtr,          IBV_QPS_RTR,   0,                        kPeer,    Effect::none,   true},
  {kReset,        IBV_QPS_ERR,   0,                        0,        Effect::flush,  true},
});

// On iWARP the connection takes a queue pair to RTS and to ERR, and may be ahead of the program's
// own steps. SQD is the first step of rdma_disconnect(), in whatever state.
constexpr auto kWhileManaged = std::to_array<Transition>({
  {kRtr | kRts | kError,  IBV_QPS_INIT, 0, 0, Effect::stay},
  {kRtr | kRts | kError,  IBV_QPS_RTR,  0, 0, Effect::stay},
  {kInit | kError,        IBV_QPS_RTS,  0, 0, Effect::stay},
  {kInit | kRtr | kError, IBV_QPS_SQD,  0, 0, Effect::stay},
});
// clang-format on

const Transition* find_in(std::span<const Transition> table, ibv_qp_state from, ibv_qp_state to) {
  const auto row = std::ranges::find_if(table, [&](const Transition& candidate) {
    return (candidate.from >> from & 1) != 0 && candidate.to == to;
  });
  return row == table.end() ? nullptr : &*row;
}

}  // namespace

bool Transition::fits(int mask, ibv_qp_type type) const {
  const int needed = required & attributes_of(type);
  const int taken = IBV_QP_STATE | needed | (optional & attributes_of(type));
  return (mask & needed) == needed && (mask & ~taken) == 0;
}

const Transition* find_transition(ibv_qp_state from, ibv_qp_state to, bool is_managed) {
  const Transition* row = is_managed ? find_in(kWhileManaged, from, to) : nullptr;
  return row != nullptr ? row : find_in(kTransitions, from, to);
}

void check_attributes(const ibv_qp_attr& given, int mask) {
  // The other fields may be uninitialised, and valgrind would object if they were compared first.
  ibv_qp_attr used{.port_num = 1};
  copy_attributes(used, given, mask);
  if (used.port_num != 1) throw_error(EINVAL, "the device has one port");
  if (used.pkey_index != 0) throw_error(EINVAL, "the port has one P_Key");
  if (used.max_rd_atomic > kMaxReadDepth)
    throw_error(EINVAL, "max_rd_atomic is above the device's limit");
  if (used.max_dest_rd_atomic > kMaxReadDepth)
    throw_error(EINVAL, "max_dest_rd_atomic is above the device's limit");
}

void copy_attributes(ibv_qp_attr& kept, const ibv_qp_attr& given, int mask) {
  const auto keep = [&](int flag, auto field) {
    if ((mask & flag) != 0) kept.*field = given.*field;
  };
  keep(IBV_QP_ACCESS_FLAGS, &ibv_qp_attr::qp_access_flags);
  keep(IBV_QP_PORT, &ibv_qp_attr::port_num);
  keep(IBV_QP_PKEY_INDEX, &ibv_qp_attr::pkey_index);
  keep(IBV_QP_QKEY, &ibv_qp_attr::qkey);
  keep(IBV_QP_AV, &ibv_qp_attr::ah_attr);
  keep(IBV_QP_PATH_MTU, &ibv_qp_attr::path_mtu);
  keep(IBV_QP_TIMEOUT, &ibv_qp_attr::timeout);
  keep(IBV_QP_RETRY_CNT, &ibv_qp_attr::retry_cnt);
  keep(IBV_QP_RNR_RETRY, &ibv_qp_attr::rnr_retry);
  keep(IBV_QP_RQ_PSN, &ibv_qp_attr::rq_psn);
  keep(IBV_QP_SQ_PSN, &ibv_qp_attr::sq_psn);
  keep(IBV_QP_MAX_QP_RD_ATOMIC, &ibv_qp_attr::max_rd_atomic);
  keep(IBV_QP_MAX_DEST_RD_ATOMIC, &ibv_qp_attr::max_dest_rd_atomic);
  keep(IBV_QP_MIN_RNR_TIMER, &ibv_qp_attr::min_rnr_timer);
  keep(IBV_QP_DEST_QPN, &ibv_qp_attr::dest_qp_num);
}

}  // namespace iwarp::core
