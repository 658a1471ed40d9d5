#include "tests/tools/inventory/simulator.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <stdexcept>

namespace iwarp::test {

std::string small_topology(int bravos_width) {
  return fmt::format(R"(Switch 6 "leaf"
[1] "alpha"[1] w=3
[2] "bravo"[1] w={0}
[3] "carol"[1] w=3

Hca 1 "alpha"
[1] "leaf"[1] w=3

Hca 1 "bravo"
[1] "leaf"[2] w={0}

Hca 1 "carol"
[1] "leaf"[3] w=3
)",
                     bravos_width);
}

Simulator::Simulator(const std::string& topology) {
  write_file(directory_ / "topology", topology);
  simulator_.emplace(Command{.arguments = {"unshare", "-rn", "sh", "-ec",
                                           "mkfifo console; exec ibsim -s topology <>console"},
                             .directory = directory_.path()});
  if (!wait_until([&] { return prompts() > 0 || !simulator_->running(); }) || prompts() == 0) {
    throw std::runtime_error{"ibsim did not start: " + simulator_->err()};
  }
}

void Simulator::start_manager(const Arguments& options) {
  const std::filesystem::path log = directory_ / "opensm.log";
  std::filesystem::remove(log);
  // -d2 flushes the log after each message.
  manager_.emplace(on_alpha(Arguments{"opensm", "-F", "/dev/null", "-d2", "-f", log} + options));
  const auto is_up = [&] { return read_file(log).find("SUBNET UP") != std::string::npos; };
  if (!wait_until([&] { return is_up() || !manager_->running(); }) || !is_up()) {
    throw std::runtime_error{"the subnet did not come up: " + manager_->err() + read_file(log)};
  }
}

void Simulator::tell(const std::string& command) const {
  const std::size_t before = prompts();
  write_file(directory_ / "console", command + '\n');
  if (!wait_until([&] { return prompts() > before; })) {
    throw std::runtime_error{"ibsim does not answer: " + simulator_->err()};
  }
}

Result Simulator::run(const Arguments& program) const { return test::run(on_alpha(program)); }

Result Simulator::inventory(const Arguments& arguments) const {
  return run(Arguments{iwarp_command(), "inventory"} + arguments);
}

Command Simulator::on_alpha(const Arguments& program) const {
  const Arguments enter{"nsenter",  "--user",
                        "--net",    "--preserve-credentials",
                        "--target", std::to_string(simulator_->pid()),
                        "ibsim-run"};
  return {.arguments = enter + program,
          .environment = {{"SIM_HOST", "alpha"},
                          {"OSM_TMP_DIR", directory_.path()},
                          {"OSM_CACHE_DIR", directory_.path()},
                          // ibsim-run cannot add to it.
                          {"LD_PRELOAD", ""},
                          {"PATH", std::string{std::getenv("PATH")} + ":/usr/sbin"}},
          .directory = directory_.path()};
}

std::size_t Simulator::prompts() const {
  const std::string text = simulator_->out();
  std::size_t count = 0;
  for (auto at = text.find("sim> "); at != std::string::npos; at = text.find("sim> ", at + 1)) {
    ++count;
  }
  return count;
}

}  // namespace iwarp::test
