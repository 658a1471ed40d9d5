#include "tools/demo/scenarios.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

#include "tools/common/child.hpp"
#include "tools/common/installation.hpp"
#include "tools/common/wait.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

constexpr std::chrono::seconds kProgramTimeout{30};

Arguments operator+(Arguments first, const Arguments& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// A program whose output is kept, and shown only if it misbehaves.
class Actor {
 public:
  explicit Actor(const Arguments& arguments)
      : arguments_{arguments},
        output_{checked(memfd_create("output", MFD_CLOEXEC), "memfd_create")},
        child_{{.arguments = arguments, .output = output_.get(), .errors = output_.get()}} {}

  void expect_to_listen_on(const LoopbackPort& port) {
    const auto settled = [&] { return port.has_listener() || child_.poll(); };
    if (!wait_until(settled, kProgramTimeout) || child_.poll()) fail("did not listen");
  }

  void expect_to_end() {
    if (!wait_until([&] { return child_.poll().has_value(); }, kProgramTimeout))
      fail("did not end");
  }

  void expect_to_succeed() {
    expect_to_end();
    if (child_.wait() != 0) fail("failed");
  }

 private:
  [[noreturn]] void fail(std::string_view how) const {
    std::ostringstream output;
    output << std::ifstream{fmt::format("/proc/self/fd/{}", output_.get())}.rdbuf();
    throw std::runtime_error{
        fmt::format("`{}` {}. It printed:\n{}", fmt::join(arguments_, " "), how, output.str())};
  }

  Arguments arguments_;
  Descriptor output_;
  Child child_;
};

Arguments rping(const char* role, const LoopbackPort& port, const Arguments& options = {}) {
  return Arguments{std::filesystem::read_symlink("/proc/self/exe"), "run"} + options +
         Arguments{
             "--", "rping", role, "-a", LoopbackPort::kHost, "-p", std::to_string(port.number()),
             "-C", "3",     "-V"};
}

void ping(const LoopbackPort& port) {
  Actor server{rping("-s", port)};
  server.expect_to_listen_on(port);
  Actor{rping("-c", port)}.expect_to_succeed();
  server.expect_to_end();
}

void be_rejected(const LoopbackPort& port) {
  Actor server{{installed("libexec/iwarp-rejecter"),
                fmt::format("{}:{}", LoopbackPort::kHost, port.number()), "not today"}};
  server.expect_to_listen_on(port);
  Actor{rping("-c", port)}.expect_to_end();
  server.expect_to_succeed();
}

void be_refused(const LoopbackPort& port) { Actor{rping("-c", port)}.expect_to_end(); }

void time_out(const LoopbackPort& port) {
  port.listen_silently();
  Actor{rping("-c", port, {"--timeout-ms", "300"})}.expect_to_end();
}

constexpr Scenario kScenarios[] = {
    {"rping to rping: three rounds of Send, RDMA Read and RDMA Write", "closed", ping},
    {"rping to a listener on the C++ API that says no", "rejected", be_rejected},
    {"rping to a port where nothing listens", "refused", be_refused},
    {"rping to a TCP server that never answers", "timed_out", time_out},
};

}  // namespace

std::span<const Scenario> scenarios() { return kScenarios; }

}  // namespace iwarp::tools
