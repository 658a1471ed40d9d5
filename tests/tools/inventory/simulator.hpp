// An InfiniBand fabric in ibsim, managed by OpenSM. The simulator's socket names are fixed, so each
// has a user and a network namespace of its own.
#pragma once

#include <optional>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace iwarp::test {

// That of small.dat. A width is a mask: 1 is 1X, and 3 is 1X or 4X.
std::string small_topology(int bravos_width = 3);

class Simulator {
 public:
  // `topology` is in ibsim's language, and has a host called alpha.
  explicit Simulator(const std::string& topology = small_topology());

  // Returns once the subnet is up.
  void start_manager(const Arguments& options = {});
  void stop_manager() { manager_.reset(); }
  // Returns once the simulator has carried out this command of its console.
  void tell(const std::string& command) const;

  // On alpha, in directory().
  Result run(const Arguments& program) const;
  Result inventory(const Arguments& arguments) const;
  const TemporaryDirectory& directory() const { return directory_; }

 private:
  Command on_alpha(const Arguments& program) const;
  std::size_t prompts() const;

  TemporaryDirectory directory_;
  std::optional<Process> simulator_;
  std::optional<Process> manager_;
};

}  // namespace iwarp::test
