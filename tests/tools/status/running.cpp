#include "tests/tools/status/running.hpp"

namespace iwarp::test {

Running::Running(const Arguments& options, const Arguments& program)
    : Process{{Arguments{iwarp_command(), "run"} + options + Arguments{"--"} + program}} {}

Running::Running(const std::string& device, const std::string& scene, const Arguments& options)
    : Running{Arguments{"--device", device} + options,
              Arguments{build_directory() / "tests/bin/hang", scene}} {
  if (!comes_to_say("ready\n")) throw std::runtime_error{scene + ": " + out() + err()};
}

nlohmann::json Running::status() const {
  const Result result = run_iwarp({"status", "--json", "--timeout-ms", "60000", id()});
  if (result.exit_code == 2) throw std::runtime_error{result.err};
  return nlohmann::json::parse(result.out).at("processes").at(0);
}

bool Running::comes_to_say(const std::string& text) const {
  const auto has_said = [&] { return out().find(text) != std::string::npos; };
  return wait_until([&] { return has_said() || !running(); }) && has_said();
}

INSTANTIATE_TEST_SUITE_P(, OnEitherDevice, testing::Values("iwarp", "roce"), name_of_device);

}  // namespace iwarp::test
