#include "tools/explain/explain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/common/errors.hpp"
#include "tools/common/terminal.hpp"
#include "tools/explain/report.hpp"

namespace iwarp::tools {

int explain(const ExplainRequest& request) {
  const Report report = read_report(request.paths);
  const bool nothing_was_readable = report.connections.empty() && !report.damage.empty();
  if (!nothing_was_readable) fmt::print("{}", request.json ? as_json(report) : as_text(report));

  for (const std::string& damage : report.damage) say(escaped(damage));
  if (!report.damage.empty()) return kExitCouldNotWork;
  const bool any_failed = std::ranges::any_of(report.connections, is_failure, &Connection::outcome);
  return any_failed ? kExitFoundFailure : kExitOk;
}

}  // namespace iwarp::tools
