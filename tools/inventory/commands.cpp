#include "tools/inventory/commands.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <functional>
#include <future>

#include "tools/common/errors.hpp"
#include "tools/common/installation.hpp"
#include "tools/common/output_file.hpp"
#include "tools/common/terminal.hpp"
#include "tools/inventory/cache.hpp"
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

Inventory load_quietly(const std::string& file) {
  return is_cache(file) ? read_cache(surveyor(), file) : read_inventory(file);
}

Inventory with_warnings_said(Inventory inventory) {
  for (const std::string& warning : inventory.warnings) say(warning);
  return inventory;
}

Inventory load(const std::string& file) { return with_warnings_said(load_quietly(file)); }

ManagementPort management_port_of(const Request& request) { return {request.device, request.port}; }

Survey survey_for(const Request& request) {
  return request.fabric ? surveyor().fabric(management_port_of(request)) : surveyor().devices();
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

int conclude(bool has_found, const std::vector<std::string>& gaps) {
  std::fflush(stdout);
  for (const std::string& gap : gaps) say("the check is incomplete: " + gap);
  if (has_found) return kExitFoundFailure;
  return gaps.empty() ? kExitOk : kExitCouldNotWork;
}

bool expects_counters(const Inventory& expected, const Scope& scope) {
  const FieldSet wanted = kCounters & ~scope.ignored_fields[Kind::port];
  return !scope.ignored_kinds[Kind::port] &&
         std::ranges::any_of(expected.records[Kind::port],
                             [&](const Record& port) { return (port.given & wanted) != 0; });
}

// Only what is wrong, since nobody asked.
void point_out_slow_links(const Inventory& inventory) {
  const Directory directory{inventory};
  LinkCheck check = check_links(directory);
  std::erase_if(check.slow, std::mem_fn(&SlowLink::is_only_limited));
  print(as_slow_links(directory, check));
}

int report(const Comparison& comparison, const std::vector<std::string>& gaps, bool json) {
  const bool differs = !comparison.differences().empty();
  if (json) {
    print_json(comparison, gaps, stdout);
  } else {
    print((differs ? as_findings(comparison) + '\n' : "") + as_summary(comparison, gaps.empty()));
  }
  return conclude(differs, gaps);
}

}  // namespace

int create(const Request& request) {
  const OutputFile file{request.file};
  Survey survey = request.from.empty() ? survey_for(request) : Survey{load(request.from)};
  Inventory& inventory = survey.inventory;
  if (request.paths)
    surveyor().add_paths(management_port_of(request), all_routes(inventory), survey);
  if (!survey.gaps.empty()) {
    for (const std::string& gap : survey.gaps) say(gap);
    throw std::runtime_error{escaped(request.file) + " was not written: it would be incomplete"};
  }
  if (request.fabric) {
    // As with osmtest, a path's rate and the like are not checked. They follow from the ports'.
    for (Record& path : inventory.records[Kind::path]) {
      path.given &= ~fields_with(Kind::path, kOurs);
    }
    // A fabric without a manager has no counters to give, and is still worth recording.
    for (const std::string& gap : surveyor().add_counters(management_port_of(request), inventory)) {
      say(gap);
    }
  }
  file.write(as_file(inventory));

  if (request.json) {
    print_json(inventory, stdout);
  } else {
    print(fmt::format("Recorded {} in {}\n", tally(inventory), escaped(request.file)));
    point_out_slow_links(inventory);
  }
  return kExitOk;
}

int show(const Request& request) {
  const Inventory inventory = load(request.file);
  request.json ? print_json(inventory, stdout) : print(as_table(inventory));
  return kExitOk;
}

int validate(const Request& request) {
  const Scope scope{request.ignored, request.with_volatile};
  const Inventory expected = load(request.file);
  if (!request.fabric && expected.covers[Kind::link]) {
    say(expected.source + " has links, so it describes a fabric: did you mean --fabric?");
  }
  Survey survey = survey_for(request);
  if (request.fabric && expected.covers[Kind::path] && !scope.ignored_kinds[Kind::path]) {
    surveyor().add_paths(management_port_of(request), expected_routes(expected, survey.inventory),
                         survey);
  }
  std::vector<std::string> silent;
  if (request.fabric && expects_counters(expected, scope)) {
    silent = surveyor().add_counters(management_port_of(request), survey.inventory);
  }
  const Comparison comparison{expected, survey.inventory, scope};
  // A node that never gave its counters leaves nothing unchecked.
  if ((comparison.coverage(Kind::port).unanswered & kCounters) != 0) {
    survey.gaps.insert(survey.gaps.end(), silent.begin(), silent.end());
  }
  return report(comparison, survey.gaps, request.json);
}

int diff(const Request& request) {
  const Scope scope{request.ignored, request.with_volatile};
  // Reading takes nearly all the time. But a cache is read in a child, which needs a lone thread.
  const bool forks = is_cache(request.file) || is_cache(request.new_file);
  std::future<Inventory> reading = std::async(forks ? std::launch::deferred : std::launch::async,
                                              load_quietly, request.new_file);
  const Inventory expected = load(request.file);
  const Inventory actual = with_warnings_said(reading.get());
  return report({expected, actual, scope}, {}, request.json);
}

int check(const Request& request) {
  if (!request.fabric && request.file.empty()) {
    throw std::invalid_argument{"FILE or --fabric is required"};
  }
  const Survey survey = request.fabric ? survey_for(request) : Survey{load(request.file)};
  const Directory directory{survey.inventory};
  const LinkCheck links = check_links(directory);
  if (links.checked == 0) {
    throw std::runtime_error{
        fmt::format("nothing to check: {} has no link of known width", survey.inventory.source)};
  }
  if (request.json) {
    print_json(directory, links, survey.gaps, stdout);
  } else {
    print(as_slow_links(directory, links) + (links.slow.empty() ? "" : "\n") +
          as_summary(directory, links, survey.gaps.empty()));
  }
  return conclude(links.faults() > 0, survey.gaps);
}

}  // namespace iwarp::tools::inventory
