#include "tools/inventory/commands.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <future>

#include "tools/common/errors.hpp"
#include "tools/common/installation.hpp"
#include "tools/common/output_file.hpp"
#include "tools/common/terminal.hpp"
#include "tools/inventory/file/reader.hpp"
#include "tools/inventory/file/writer.hpp"
#include "tools/inventory/output/output.hpp"
#include "tools/inventory/records/spelling.hpp"
#include "tools/inventory/survey/survey.hpp"

namespace iwarp::tools::inventory {
namespace {

// Four million paths, which make a file of 0.7 GB.
constexpr std::size_t kMostNodesWithPaths = 2000;

const Surveyor& surveyor() {
  void* module = dlopen(installed(kSurveyModule).c_str(), RTLD_NOW);
  const void* symbol = module != nullptr ? dlsym(module, kSurveyorSymbol) : nullptr;
  if (symbol == nullptr) throw std::runtime_error{dlerror()};
  return *static_cast<const Surveyor*>(symbol);
}

Entrance entrance_of(const Request& request) { return {request.device, request.port}; }

Survey survey_for(const Request& request) {
  return request.fabric ? surveyor().fabric(entrance_of(request)) : surveyor().devices();
}

std::vector<Route> all_routes(const Inventory& fabric) {
  std::vector<Lid> lids;
  for (const Record& node : fabric.records[Kind::node]) {
    const auto lid = static_cast<Lid>(node[node_field("lid")]);
    if (!is_label(lid)) lids.push_back(lid);
  }
  if (lids.size() > kMostNodesWithPaths) {
    throw std::runtime_error{fmt::format("--paths is limited to {} nodes, and the fabric has {}",
                                         kMostNodesWithPaths, lids.size())};
  }
  std::vector<Route> routes;
  for (const Lid from : lids) {
    for (const Lid to : lids) routes.push_back({from, to});
  }
  return routes;
}

// The expected paths whose ends are still there, by the LIDs that those have now.
std::vector<Route> expected_routes(const Inventory& expected, const Inventory& fabric) {
  const Matching matching{expected, fabric};
  const auto present = [&](std::uint64_t before) -> std::optional<Lid> {
    const auto lid = matching.translated(Side::expected, static_cast<Lid>(before));
    if (!lid || is_label(*lid)) return std::nullopt;
    return matching.directory(Side::actual).node_at(*lid) == kNoRecord ? std::nullopt : lid;
  };
  std::vector<Route> routes;
  for (const Record& path : expected.records[Kind::path]) {
    const auto from = present(path[path_field("slid")]);
    const auto to = present(path[path_field("dlid")]);
    if (from && to) routes.push_back({*from, *to});
  }
  return routes;
}

void print(const std::string& text) { std::fputs(text.c_str(), stdout); }

int report(const Comparison& comparison, const std::vector<std::string>& gaps, bool json) {
  const bool differs = !comparison.differences().empty();
  if (json) {
    print_json(comparison, gaps, stdout);
  } else {
    print((differs ? as_findings(comparison) + '\n' : "") + as_summary(comparison, gaps.empty()));
  }
  std::fflush(stdout);
  for (const std::string& gap : gaps) say("the check is incomplete: " + gap);
  if (differs) return kExitFoundFailure;
  return gaps.empty() ? kExitOk : kExitCouldNotWork;
}

}  // namespace

int create(const Request& request) {
  const OutputFile file{request.file};
  Survey survey = survey_for(request);
  Inventory& inventory = survey.inventory;
  if (request.paths) surveyor().add_paths(entrance_of(request), all_routes(inventory), survey);
  if (!survey.gaps.empty()) {
    for (const std::string& gap : survey.gaps) say(gap);
    throw std::runtime_error{escaped(request.file) + " was not written: it would be incomplete"};
  }
  // As with osmtest, a path's rate and the like are not checked. They follow from the ports'.
  for (Record& path : inventory.records[Kind::path]) path.given &= ~fields_with(Kind::path, kOurs);
  file.write(as_file(inventory));

  if (request.json) {
    print_json(inventory, stdout);
  } else {
    print(fmt::format("Recorded {} in {}\n", tally(inventory), escaped(request.file)));
  }
  return kExitOk;
}

int show(const Request& request) {
  const Inventory inventory = read_inventory(request.file);
  request.json ? print_json(inventory, stdout) : print(as_table(inventory));
  return kExitOk;
}

int validate(const Request& request) {
  const Scope scope{request.ignored, request.with_volatile};
  const Inventory expected = read_inventory(request.file);
  if (!request.fabric && expected.covers[Kind::link]) {
    say(expected.source + " has links, so it describes a fabric: did you mean --fabric?");
  }
  Survey survey = survey_for(request);
  if (request.fabric && expected.covers[Kind::path] && !scope.ignored_kinds[Kind::path]) {
    surveyor().add_paths(entrance_of(request), expected_routes(expected, survey.inventory), survey);
  }
  return report({expected, survey.inventory, scope}, survey.gaps, request.json);
}

int diff(const Request& request) {
  const Scope scope{request.ignored, request.with_volatile};
  // Reading takes nearly all the time.
  std::future<Inventory> reading = std::async(std::launch::async, read_inventory, request.new_file);
  const Inventory expected = read_inventory(request.file);
  const Inventory actual = reading.get();
  return report({expected, actual, scope}, {}, request.json);
}

}  // namespace iwarp::tools::inventory
