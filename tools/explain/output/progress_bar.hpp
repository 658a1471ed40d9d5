// How much of the input has been read.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>

namespace iwarp::tools {

// Draws only on a terminal, and only once the read has proved long. It erases itself.
class ProgressBar {
 public:
  using Clock = std::chrono::steady_clock;

  explicit ProgressBar(std::FILE* stream, Clock::time_point now = Clock::now());
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  // In bytes. `total` is 0 if it is not known.
  void update(std::uint64_t done, std::uint64_t total, Clock::time_point now = Clock::now());

 private:
  std::FILE* stream_;
  Clock::time_point next_drawing_;
  std::size_t drawn_ = 0;  // columns
};

}  // namespace iwarp::tools
