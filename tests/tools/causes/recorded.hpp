// Runs a program under `iwarp run --trace`, and explains its trace.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/tools/helpers.hpp"

namespace iwarp::test {

// One of the scenes, as a command.
Arguments provoke(const std::string& scene);

class Recorded {
 public:
  // `wrapper` is put before `iwarp run`.
  Recorded(const Arguments& options, const Arguments& command, const Arguments& wrapper = {});
  // Only what the pass-through tracer sees, which is all that an adapter gives.
  static Recorded as_on_an_adapter(const Arguments& options, const Arguments& command);

  Result explain(const Arguments& options = {}) const;
  // Checks that the exit code fits it.
  nlohmann::json report() const;

 private:
  struct WithTracer {
    const Arguments& options;
    const Arguments& command;
  };
  explicit Recorded(WithTracer traced);

  TemporaryDirectory trace_;
};

}  // namespace iwarp::test
