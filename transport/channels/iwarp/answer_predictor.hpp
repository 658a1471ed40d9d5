// Decides whether an acknowledgement may wait for the program's answer, so that both leave in one
// system call. It waits only for a program that has been answering each message at once. Pure.
#pragma once

#include <algorithm>
#include <utility>

#include "transport/progress/clock.hpp"

namespace iwarp::channels {

class AnswerPredictor {
 public:
  bool expects_answer() const { return score_ >= needed_; }

  void received(progress::Time now) {
    if (std::exchange(is_unanswered_, true)) score_ = 0;
    received_at_ = now;
  }

  void posted(progress::Time now) {
    if (!std::exchange(is_unanswered_, false)) return;
    const bool is_prompt = now - received_at_ < kPrompt;
    // A late one may be the scheduler's doing, so it does not undo all those before it.
    score_ = is_prompt ? std::min(score_ + 1, kMostNeeded)
                       : std::max(std::min(score_, needed_), kLatePenalty) - kLatePenalty;
    if (is_prompt && expects_answer()) needed_ = std::max(needed_ - 1, kLeastNeeded);
  }

  // An acknowledgement that waited has left by itself.
  void waited_in_vain(progress::Time now) {
    if (now - received_at_ >= kPrompt) needed_ = std::min(4 * needed_, kMostNeeded);
  }

 private:
  static constexpr std::chrono::microseconds kPrompt{100};
  static constexpr unsigned kLeastNeeded = 2;
  static constexpr unsigned kLatePenalty = 4;
  static constexpr unsigned kMostNeeded = 256;

  progress::Time received_at_{};
  bool is_unanswered_ = false;
  unsigned score_ = 0;  // in prompt answers
  unsigned needed_ = kLeastNeeded;
};

}  // namespace iwarp::channels
