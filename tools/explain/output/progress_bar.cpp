#include "tools/explain/output/progress_bar.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <string>

namespace iwarp::tools {
namespace {

constexpr std::chrono::milliseconds kQuietAtFirst{300};
constexpr std::chrono::milliseconds kBetweenDrawings{100};

// It fits the narrowest terminal that the report is wrapped for.
std::string progress_line(std::uint64_t done, std::uint64_t total) {
  constexpr std::uint64_t length = 16;
  constexpr std::uint64_t mebibyte = 1 << 20;
  if (total == 0) return fmt::format("Read {} MiB", done / mebibyte);
  done = std::min(done, total);
  return fmt::format("[{:<{}}] {:3}% of {} MiB", std::string(done * length / total, '#'), length,
                     done * 100 / total, (total + mebibyte - 1) / mebibyte);
}

}  // namespace

ProgressBar::ProgressBar(std::FILE* stream, Clock::time_point now)
    : stream_{stream},
      next_drawing_{isatty(fileno(stream)) != 0 ? now + kQuietAtFirst : Clock::time_point::max()} {}

ProgressBar::~ProgressBar() {
  if (drawn_ == 0) return;
  std::fprintf(stream_, "\r%*s\r", static_cast<int>(drawn_), "");
  std::fflush(stream_);
}

void ProgressBar::update(std::uint64_t done, std::uint64_t total, Clock::time_point now) {
  if (now < next_drawing_) return;
  next_drawing_ = now + kBetweenDrawings;
  const std::string line = progress_line(done, total);
  drawn_ = std::max(drawn_, line.size());
  std::fprintf(stream_, "\r%-*s", static_cast<int>(drawn_), line.c_str());
  std::fflush(stream_);
}

}  // namespace iwarp::tools
