#include "tests/interop/lab.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <stdexcept>

#include "tests/support/files.hpp"

namespace iwarp::test {
namespace {

// The first boot on a machine builds the driver.
constexpr std::chrono::minutes kBootLimit{15};

Arguments list_listeners(std::uint16_t port) {
  return {"ss", "-Hltn", "sport", "=", std::to_string(port)};
}

bool wait_for_output(const Command& command) {
  return wait_until([&] { return !run(command).out.empty(); });
}

}  // namespace

Lab::Lab(const std::string& variant) : name_{"iwarp-test-" + std::to_string(getpid())} {
  const Result boot = run(command({"up", "--variant", variant}), kBootLimit);
  if (!boot.succeeded()) throw std::runtime_error{"the lab did not come up: " + boot.err};
}

Lab::~Lab() { run(command({"down"})); }

void Lab::add_latency() const {
  const Result result =
      run(on_guest({"tc", "qdisc", "add", "dev", "eth0", "root", "netem", "delay", "100ms"}));
  if (!result.succeeded())
    throw std::runtime_error{"cannot delay the guest's packets: " + result.err};
}

Command Lab::on_guest(const Arguments& program) const {
  return command(Arguments{"guest"} + program);
}

Command Lab::on_host(const Arguments& program) const {
  return command(Arguments{"host"} + program);
}

bool Lab::wait_until_guest_listens(std::uint16_t port) const {
  return wait_for_output(on_guest(list_listeners(port)));
}

bool Lab::wait_until_host_listens(std::uint16_t port) const {
  return wait_for_output(on_host(list_listeners(port)));
}

Command Lab::command(const Arguments& arguments) const {
  return {.arguments = Arguments{source_directory() / "tests/interop/siw-lab/siw-lab"} + arguments,
          .environment = {{"SIW_LAB_NAME", name_}},
          .directory = "/"};
}

bool succeeded_on_guest(const Result& result) {
  const auto lost_its_channel = testing::MatchesRegex(
      "((client|server) DISCONNECT EVENT[.]{3}\n|wait for RDMA_READ_ADV state 10\n)*"
      "rdma_get_cm_event: Bad file descriptor\n");
  return result.succeeded() ||
         (result.exit_code == 255 && testing::Value(result.err, lost_its_channel));
}

}  // namespace iwarp::test
