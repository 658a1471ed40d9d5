#include "tools/probe/probe.hpp"

#include <cstdio>

#include "tools/common/errors.hpp"
#include "tools/probe/checks.hpp"

namespace iwarp::tools::probe {

Report survey(const std::string& address, const Settings& settings) {
  const Target target = Target::resolve(address);
  Report report{.target = target.text};
  Session session{target, settings, report};
  try {
    session.find_control();
    run_legal_checks(session);
    if (settings.malformed) run_malformed_checks(session);
  } catch (const Stopped& stop) {
    report.stopped = stop.what();
  }
  return report;
}

int run(const Request& request) {
  const Report report = survey(request.address, request.settings);
  std::fputs((request.json ? as_json(report) : as_text(report)).c_str(), stdout);
  if (report.stopped) {
    std::fflush(stdout);
    say("not every check was run: " + *report.stopped);
  }
  if (!report.departures.empty()) return kExitFoundFailure;
  return report.stopped ? kExitCouldNotWork : kExitOk;
}

}  // namespace iwarp::tools::probe
