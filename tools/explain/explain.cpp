#include "tools/explain/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <ranges>
#include <set>
#include <stdexcept>

#include "tools/common/errors.hpp"
#include "tools/common/output_file.hpp"
#include "tools/common/terminal.hpp"
#include "tools/explain/analysis.hpp"
#include "tools/explain/diagnosis/diagnose.hpp"
#include "tools/explain/inputs.hpp"
#include "tools/explain/output/facts.hpp"
#include "tools/explain/output/html.hpp"
#include "tools/explain/output/json.hpp"
#include "tools/explain/output/progress_bar.hpp"
#include "tools/explain/output/prose.hpp"
#include "tools/explain/output/text.hpp"
#include "transport/system/descriptor.hpp"

namespace iwarp::tools {
namespace {

std::vector<std::string> items_of(const std::vector<std::string>& lists) {
  std::vector<std::string> items;
  for (const std::string& list : lists) {
    if (list.empty()) items.emplace_back();
    for (const auto& item : std::views::split(list, ','))
      items.emplace_back(item.begin(), item.end());
  }
  return items;
}

std::vector<std::string> allowed_causes(const ExplainRequest& request) {
  std::vector<std::string> causes = items_of(request.allowed);
  for (const std::string& cause : causes) {
    if (is_cause(cause)) continue;
    throw std::invalid_argument{fmt::format(
        "--allow takes the names of causes, such as injected_fault, not '{}'", escaped(cause))};
  }
  return causes;
}

void allow(Report& report, const std::vector<std::string>& causes) {
  const auto is_named = [&](std::string_view cause) {
    return std::ranges::count(causes, cause) != 0;
  };
  for (Connection& connection : report.connections) {
    Diagnosis& diagnosis = connection.diagnosis;
    diagnosis.allowed = diagnosis.failed && is_named(diagnosis.cause);
  }
  for (ProgramNote& note : report.notes) note.allowed = note.failed && is_named(note.cause);
}

Filter filter_for(const ExplainRequest& request) {
  Filter filter;
  if (request.connection) filter.set_connection(*request.connection);
  if (request.address) filter.set_address(*request.address);
  if (request.port) filter.set_port(*request.port);
  for (const std::string& outcome : items_of(request.outcomes)) filter.add_outcome(outcome);
  return filter;
}

// `--html one.pcap two.pcap` is an easy slip, and would destroy the evidence.
OutputFile page_file_for(const std::filesystem::path& page,
                         const std::vector<std::filesystem::path>& inputs) {
  const auto is_the_page = [&](const std::filesystem::path& input) {
    std::error_code ignored;
    return std::filesystem::equivalent(input, page, ignored);
  };
  if (page.empty() || page == "-") throw std::invalid_argument{"--html takes the name of a file"};
  OutputFile file{page};
  if (is_named_like_a_capture(page) || is_named_as_compressed(page) ||
      std::ranges::any_of(inputs, is_the_page)) {
    throw std::invalid_argument{fmt::format(
        "--html takes the file to write, but {} looks like input", escaped(page.string()))};
  }
  return file;
}

Report read_input(const ExplainRequest& request, const Filter& filter) {
  Inputs inputs{request.paths};
  if (filter.port()) inputs.ports.insert(*filter.port());
  ProgressBar bar{stderr};
  return analyse(inputs, [&](std::uint64_t done, std::uint64_t total) { bar.update(done, total); });
}

void flush_results() {
  if (std::fflush(stdout) != 0) throw_error(errno, "cannot write the results");
}

// True if it is unfit for a verdict.
bool complain_about(const Report& report) {
  for (const std::string& damage : report.gaps.damage) say(escaped(damage));
  if (!report.gaps.damage.empty()) return true;
  if (!report.no_verdict.empty()) say("nothing to judge: " + escaped(report.no_verdict));
  return !report.no_verdict.empty();
}

int exit_code_for(bool unfit, bool failed) {
  if (unfit) return kExitCouldNotWork;
  return failed ? kExitFoundFailure : kExitOk;
}

int explain_files(const ExplainRequest& request, const Filter& filter,
                  const std::vector<std::string>& allowed) {
  std::optional<OutputFile> page;
  if (request.html) page = page_file_for(*request.html, request.paths);

  Report report = read_input(request, filter);
  allow(report, allowed);
  const Listing listing = list(report, filter);
  const bool damaged = !report.gaps.damage.empty();
  if (!damaged && filter.number() > report.connections.size()) {
    throw std::invalid_argument{fmt::format("there is no connection {}: the input has {}",
                                            *filter.number(), report.connections.size())};
  }
  const bool anything_was_readable = !damaged || !report.connections.empty();
  if (anything_was_readable) {
    if (request.json) {
      write_json(std::cout, listing);
    } else {
      std::cout << listing_as_text(listing, output_width());
    }
    flush_results();
  }
  const bool unfit = complain_about(report);
  if (page && anything_was_readable) page->write(listing_as_html(listing, request.paths));
  return exit_code_for(unfit, listing.has_failure());
}

// Standard output has nothing but connections, numbered as they arrive.
int explain_live(const ExplainRequest& request, const Filter& filter,
                 const std::vector<std::string>& allowed) {
  std::size_t number = 0;
  std::set<std::size_t> failed_connections;
  bool has_failed_note = false;
  bool unfit = false;
  follow(*request.follow, [&](Report report) {
    allow(report, allowed);
    for (const Connection& connection : report.connections) {
      if (!filter.admits(++number, connection)) continue;
      const Entry entry{number, &connection};
      std::cout << (request.json ? entry_as_json(entry)
                                 : verdict_as_text(entry, output_width()) + '\n');
      if (connection.diagnosis.fails_the_job()) failed_connections.insert(number);
    }
    flush_results();
    for (const auto [attempt, by] : report.superseded) {
      if (failed_connections.erase(attempt) == 0) continue;
      say(fmt::format("#{} is no failure: the two sides then had the working connection #{}",
                      attempt, by));
    }
    for (const std::string& gap : gap_sentences(report.gaps)) say(escaped(gap));
    for (const std::string& note : note_sentences(report.notes)) say(escaped(note));
    has_failed_note |= std::ranges::any_of(report.notes, &ProgramNote::fails_the_job);
    unfit |= complain_about(report);
  });
  return exit_code_for(unfit, has_failed_note || !failed_connections.empty());
}

}  // namespace

int explain(const ExplainRequest& request) {
  const Filter filter = filter_for(request);
  const std::vector<std::string> allowed = allowed_causes(request);
  return request.follow ? explain_live(request, filter, allowed)
                        : explain_files(request, filter, allowed);
}

}  // namespace iwarp::tools
