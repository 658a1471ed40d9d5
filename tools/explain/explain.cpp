#include "tools/explain/explain.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/common/errors.hpp"
#include "tools/common/terminal.hpp"
#include "tools/explain/analysis.hpp"
#include "tools/explain/output/output.hpp"

namespace iwarp::tools {

int explain(const ExplainRequest& request) {
  const Report report = analyse({request.paths});
  const bool nothing_was_readable = report.connections.empty() && !report.gaps.damage.empty();
  if (!nothing_was_readable) fmt::print("{}", request.json ? as_json(report) : as_text(report));

  for (const std::string& damage : report.gaps.damage) say(escaped(damage));
  if (!report.gaps.damage.empty()) return kExitCouldNotWork;
  const bool any_failed =
      std::ranges::any_of(report.connections, &Diagnosis::failed, &Connection::diagnosis);
  return any_failed ? kExitFoundFailure : kExitOk;
}

}  // namespace iwarp::tools
