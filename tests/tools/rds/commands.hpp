// Running `iwarp rds`, and reading what it prints.
#pragma once

#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace iwarp::test {

inline Arguments rds(const Arguments& words) { return Arguments{iwarp_command(), "rds"} + words; }

inline Arguments iwarp_run(const Arguments& options) {
  return Arguments{iwarp_command(), "run"} + options + Arguments{"--"};
}

inline std::string loopback_node(std::uint16_t port) { return "127.0.0.1:" + std::to_string(port); }

// A passive `iwarp rds stress`, which also serves wherever a node is needed.
class PassiveSide : public Process {
 public:
  // Returns once it listens.
  explicit PassiveSide(const Command& command) : Process{command} {
    const auto is_waiting = [&] { return err().find("waiting for") != std::string::npos; };
    if (!wait_until([&] { return is_waiting() || !running(); }, 3 * kPatience) || !is_waiting()) {
      throw std::runtime_error{"the passive side did not start: " + err()};
    }
  }
  explicit PassiveSide(const std::string& address, const Arguments& options = {})
      : PassiveSide{Command{rds(Arguments{"stress", "--json", "-r", address} + options)}} {}
};

inline nlohmann::json json_of(const Result& result) {
  if (!nlohmann::json::accept(result.out)) {
    throw std::runtime_error{"no JSON was printed: " + result.out + result.err};
  }
  return nlohmann::json::parse(result.out);
}

// Of a stress run: its exit code, and those of its counts of flaws that are not 0.
inline nlohmann::json verdict_of(const Result& result) {
  const nlohmann::json report = json_of(result);
  nlohmann::json verdict{{"exit", result.exit_code}};
  for (const char* flaw : {"lost", "duplicated", "reordered", "altered"}) {
    if (report.at(flaw) != 0) verdict[flaw] = report.at(flaw);
  }
  return verdict;
}

inline nlohmann::json flawless() { return {{"exit", 0}}; }

}  // namespace iwarp::test
