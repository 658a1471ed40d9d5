#include "tools/explain/diagnosis/diagnose.hpp"

namespace iwarp::tools {

void diagnose(Report& report, std::span<const Listener> /*listeners*/) {
  for (Connection& connection : report.connections) {
    const End* witness = connection.witness();
    const std::string outcome = witness != nullptr ? witness->fate->outcome : "open";
    connection.diagnosis = {.outcome = outcome,
                            .failed = is_failure(outcome),
                            .summary = witness != nullptr ? witness->fate->reason : ""};
  }
}

}  // namespace iwarp::tools
