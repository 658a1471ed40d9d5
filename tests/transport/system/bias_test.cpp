// A lock or a pin that favours one thread must still exclude every other.
#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include <array>
#include <future>
#include <mutex>
#include <thread>

#include "transport/core/memory/pin_count.hpp"
#include "transport/system/mutex.hpp"

namespace iwarp {
namespace {

constexpr std::uint32_t kEnoughUses = Bias::kUsesForBias + 1;

template <typename Work>
auto in_another_thread(Work work) {
  return std::async(std::launch::async, work).get();
}

void use_often(Bias& bias) {
  for (std::uint32_t use = 0; use < kEnoughUses; ++use) bias.count_use();
}

// For this thread alone.
bool forbid_membarrier() {
  std::array<sock_filter, 4> filter{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog program{filter.size(), filter.data()};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

TEST(Bias, GoesToOneThreadUntilAnotherRevokesIt) {
  Bias bias;
  EXPECT_FALSE(bias.try_enter());
  use_often(bias);
  ASSERT_TRUE(bias.try_enter());
  in_another_thread([&] {
    use_often(bias);
    EXPECT_FALSE(bias.try_enter());
    EXPECT_FALSE(bias.try_leave());
    bias.revoke();
    EXPECT_EQ(bias.inside(), 1);
  });
  EXPECT_TRUE(bias.try_leave());
  EXPECT_FALSE(bias.try_enter());
  use_often(bias);
  EXPECT_TRUE(bias.try_enter());
}

TEST(Bias, IsNotGrantedWithoutMembarrierButCanBeRevoked) {
  Bias granted;
  use_often(granted);
  in_another_thread([&] {
    ASSERT_TRUE(forbid_membarrier());
    Bias fresh;
    use_often(fresh);
    EXPECT_FALSE(fresh.try_enter());
    granted.revoke();
  });
  EXPECT_TRUE(granted.favours_this_thread());
  EXPECT_FALSE(granted.try_enter());
}

TEST(BiasedMutex, IsBusyToOthersWhileItsFavouredThreadHoldsIt) {
  Mutex mutex;
  for (std::uint32_t use = 0; use < kEnoughUses; ++use) const std::scoped_lock lock{mutex};
  const auto is_free = [&] { return std::unique_lock{mutex, std::try_to_lock}.owns_lock(); };
  mutex.lock();
  EXPECT_FALSE(in_another_thread(is_free));
  EXPECT_FALSE(in_another_thread(is_free));
  mutex.unlock();
  EXPECT_TRUE(in_another_thread(is_free));
}

// The busy thread gets its bias back between any two visits of the other.
struct Contest : testing::Test {
  template <typename Busy, typename Visit>
  void run(Busy busy, Visit visit) {
    std::jthread busy_thread{[&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        busy();
        uses.store(uses.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
      }
    }};
    for (int visits = 0; visits < kVisits; ++visits) {
      back_off_while([this, until = uses + kEnoughUses] { return uses < until; });
      visit();
    }
  }

  static constexpr int kVisits = 500;
  std::atomic<std::uint64_t> uses{0};
};

TEST_F(Contest, ForAMutexLosesNoUpdate) {
  Mutex mutex;
  std::uint64_t count = 0;
  const auto add_one = [&] {
    const std::scoped_lock lock{mutex};
    const std::uint64_t before = count;
    for (int delay = 0; delay < 20; ++delay) std::atomic_signal_fence(std::memory_order_seq_cst);
    count = before + 1;
  };
  run(add_one, add_one);
  EXPECT_EQ(count, uses + kVisits);
}

TEST_F(Contest, ForPinsLetsNoneInWhileTheyAreFrozen) {
  core::PinCount pins;
  std::atomic<bool> is_frozen{false};
  std::atomic<int> intrusions{0};
  run(
      [&] {
        pins.add();
        if (is_frozen) ++intrusions;
        pins.release();
      },
      [&] {
        back_off_while([&] { return !pins.try_freeze(); });
        is_frozen = true;
        std::this_thread::yield();
        is_frozen = false;
        pins.thaw();
      });
  EXPECT_EQ(intrusions, 0);
}

TEST_F(Contest, ForPinsLeavesNoneInUseAfterARevocation) {
  core::PinCount pins;
  std::atomic<bool> is_valid{true};
  std::atomic<bool> is_freed{false};
  std::atomic<int> intrusions{0};
  run(
      [&] {
        pins.add();
        if (is_valid && is_freed) ++intrusions;
        pins.release();
      },
      [&] {
        is_valid = false;
        pins.wait_for_others();
        is_freed = true;
        std::this_thread::yield();
        is_freed = false;
        is_valid = true;
      });
  EXPECT_EQ(intrusions, 0);
}

}  // namespace
}  // namespace iwarp
