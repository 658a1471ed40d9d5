#include <gmock/gmock.h>
#include <pty.h>
#include <unistd.h>

#include <array>

#include "tools/explain/output/progress_bar.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kMebibyte = 1 << 20;

// What arrives at `near` while a bar on `far` watches a read of `total` that lasts `duration`.
std::string drawing_on(int near, int far, std::uint64_t total, std::chrono::milliseconds duration) {
  const Descriptor reader{near};
  std::FILE* stream = fdopen(far, "w");
  {
    const ProgressBar::Clock::time_point start{};
    ProgressBar bar{stream, start};
    bar.update(50 * kMebibyte, total, start + duration);
    bar.update(51 * kMebibyte, total, start + duration + 1ms);
  }
  std::fclose(stream);
  std::string drawing;
  for (char byte = 0; read(reader.get(), &byte, 1) == 1;) drawing += byte;
  return drawing;
}

std::string drawing_on_terminal(std::uint64_t total, std::chrono::milliseconds duration) {
  int near = -1;
  int far = -1;
  checked(openpty(&near, &far, nullptr, nullptr, nullptr), "openpty");
  return drawing_on(near, far, total, duration);
}

TEST(ProgressBar, IsDrawnNowAndThenAndErased) {
  EXPECT_EQ(drawing_on_terminal(200 * kMebibyte, 1s),
            "\r[####            ]  25% of 200 MiB\r" + std::string(34, ' ') + '\r');
  EXPECT_THAT(drawing_on_terminal(0, 1s), testing::StartsWith("\rRead 50 MiB\r"));
}

TEST(ProgressBar, KeepsOutOfShortReadsAndPipes) {
  EXPECT_EQ(drawing_on_terminal(200 * kMebibyte, 10ms), "");
  std::array<int, 2> ends{};
  checked(pipe(ends.data()), "pipe");
  EXPECT_EQ(drawing_on(ends[0], ends[1], 200 * kMebibyte, 1s), "");
}

}  // namespace
}  // namespace iwarp::tools
