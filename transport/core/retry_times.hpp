// How long an InfiniBand requester goes on trying, by its queue pair's attributes. Pure.
// One that the program never set has the value that programs usually give it.
#pragma once

#include <infiniband/verbs.h>

#include <chrono>
#include <optional>

namespace iwarp::core {

// For a peer that does not answer. Empty means for ever.
inline std::optional<std::chrono::nanoseconds> time_to_answer(const ibv_qp_attr& attributes,
                                                              int given) {
  const unsigned exponent = (given & IBV_QP_TIMEOUT) != 0 ? attributes.timeout % 32 : 14;
  const unsigned retries = (given & IBV_QP_RETRY_CNT) != 0 ? attributes.retry_cnt % 8 : 7;
  if (exponent == 0) return std::nullopt;
  return std::chrono::nanoseconds{std::int64_t{4096} << exponent} * (retries + 1);
}

// For a peer that has no receive, and whose min_rnr_timer is `code`. Empty means for ever.
inline std::optional<std::chrono::nanoseconds> time_to_receive(const ibv_qp_attr& attributes,
                                                               int given, unsigned code) {
  const unsigned retries = (given & IBV_QP_RNR_RETRY) != 0 ? attributes.rnr_retry % 8 : 7;
  if (retries == 7) return std::nullopt;
  // The codes from 1 are 10, 20, 30, 40, 60, 80, 120 us and so on, and 0 comes after 31.
  const unsigned rank = (code + 31) % 32 + 1;
  const unsigned tens = rank == 1 ? 1 : (2 + rank % 2) << (rank / 2 - 1);
  return std::chrono::microseconds{10} * tens * retries;
}

}  // namespace iwarp::core
