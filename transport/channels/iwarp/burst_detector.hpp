// Decides whether a request that has just been posted may wait for the next, so that a burst of
// them leaves in one system call. A lone request never waits: only a program that has been posting
// back to back, and polling right afterwards, is trusted to go on doing so. Pure.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "transport/progress/clock.hpp"

namespace iwarp::channels {

class BurstDetector {
 public:
  enum class Verdict : std::uint8_t { send, begin_holding, go_on_holding };

  // `bytes` were posted.
  Verdict posted(std::size_t bytes, progress::Time now) {
    const bool is_back_to_back = now - last_call_ < longest_gap(bytes);
    last_call_ = now;
    trust_ = is_back_to_back ? std::min(trust_ + 1, kFullTrust) : std::max(trust_ - 4, distrust());
    held_bytes_ += bytes;
    if (!is_back_to_back || trust_ < kEnoughTrust || ++held_ == kBatch ||
        held_bytes_ >= kBatchBytes) {
      held_ = 0;
      held_bytes_ = 0;
      return Verdict::send;
    }
    return std::exchange(is_holding_, true) ? Verdict::go_on_holding : Verdict::begin_holding;
  }

  // The time that sending took is not the program's.
  void sent(progress::Time now) { last_call_ = now; }

  bool is_holding() const { return is_holding_; }

  // What was held leaves without a further post.
  void released(progress::Time now) {
    const bool was_left_waiting = held_ != 0 && now - last_call_ > kLeftWaiting;
    penalty_ = was_left_waiting ? std::min(2 * penalty_ + kFullTrust, kWorstPenalty)
                                : penalty_ - penalty_ / 16;
    if (was_left_waiting) trust_ = -penalty_;
    is_holding_ = false;
    held_ = 0;
    held_bytes_ = 0;
  }

 private:
  // Less than any system call takes.
  static constexpr std::chrono::nanoseconds kBackToBack{1500};
  static constexpr std::size_t kBytesPerNanosecond = 4;  // what a fast socket takes
  static constexpr std::chrono::microseconds kLeftWaiting{200};
  // Trust is counted in posts.
  static constexpr int kEnoughTrust = 16;
  static constexpr int kFullTrust = 64;
  static constexpr int kWorstPenalty = 1 << 20;
  // What one system call takes.
  static constexpr unsigned kBatch = 128;
  static constexpr std::size_t kBatchBytes = std::size_t{256} * 1024;

  // Sending a long message empties the caches, which slows the program's next post.
  static progress::Duration longest_gap(std::size_t bytes) {
    return kBackToBack +
           std::chrono::nanoseconds{std::min(bytes, kBatchBytes) / kBytesPerNanosecond};
  }
  int distrust() const { return std::min(trust_, 0); }

  progress::Time last_call_{};
  int trust_ = 0;
  int penalty_ = 0;
  bool is_holding_ = false;
  unsigned held_ = 0;
  std::size_t held_bytes_ = 0;
};

}  // namespace iwarp::channels
