// The ASan of g++ 12 does not lock its allocator around fork(), so a child hangs if another thread
// was inside it. This has fork() wait until the other threads are asleep.
#include <pthread.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <tuple>

#include "tools/common/wait.hpp"

namespace iwarp::test {
namespace {

bool others_are_asleep() {
  std::error_code ignored;
  for (const auto& thread : std::filesystem::directory_iterator{"/proc/self/task", ignored}) {
    if (thread.path().filename() == std::to_string(gettid())) continue;
    std::string stat;
    std::getline(std::ifstream{thread.path() / "stat"}, stat);
    if (!stat.empty() && stat.find(") S ") == std::string::npos) return false;
  }
  return true;
}

void wait_for_quiet() {
  std::ignore = tools::wait_until(others_are_asleep, std::chrono::seconds{1});
}

// Registered first, it runs last: when the library's locks keep its threads from going on.
[[gnu::constructor]] void quieten_forks() { pthread_atfork(wait_for_quiet, nullptr, nullptr); }

}  // namespace
}  // namespace iwarp::test
