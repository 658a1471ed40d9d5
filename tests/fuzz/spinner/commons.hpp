// What the endpoints of one round may share, and the account of their requests. Any thread may
// call it. Counts are relaxed, so that they order nothing that the product leaves unordered.
#pragma once

#include <atomic>
#include <vector>

#include "tests/fuzz/spinner/calls.hpp"

namespace iwarp::spinner {

class Commons {
 public:
  // One queue pair's count of the completions that are due to it.
  using Account = std::atomic<int>;
  static constexpr std::uint32_t kSharedReceiveSize = 256;

  // There is room for that many requests, and as many accounts.
  Commons(ibv_context* device, std::size_t capacity);
  Commons(const Commons&) = delete;
  Commons& operator=(const Commons&) = delete;

  Account& open_account();
  // Returns its wr_id. With no account, it need not complete.
  std::uint64_t record_request(Account* account);
  // For one that has completed or was refused.
  void settle_request(std::uint64_t id);
  // Any queue of this round. Returns how many completions it had.
  int poll(ibv_cq* queue, int most);
  void post_shared_receive();
  void take_async_event() const;
  // Once every endpoint has gone.
  void close();

  ibv_context* const context;
  ibv_pd* const domain;
  ibv_cq* const completions;
  ibv_srq* const receives;

  std::atomic<unsigned> connections{0};
  std::atomic<unsigned> successes{0};

 private:
  struct Request {
    std::atomic<Account*> account{nullptr};
    std::atomic<bool> is_open{false};
  };

  std::vector<Account> accounts_;
  std::vector<Request> requests_;
  std::atomic<std::size_t> next_account_{0};
  std::atomic<std::size_t> next_request_{0};
  // Each shared receive has bytes of its own.
  std::vector<std::byte> receive_memory_;
  ibv_mr* receive_region_;
  std::atomic<std::size_t> next_receive_{0};
};

}  // namespace iwarp::spinner
