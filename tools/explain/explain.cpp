#include "tools/explain/explain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>
#include <ranges>
#include <stdexcept>

#include "tools/common/errors.hpp"
#include "tools/common/output_file.hpp"
#include "tools/common/terminal.hpp"
#include "tools/explain/analysis.hpp"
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

Filter filter_for(const ExplainRequest& request) {
  Filter filter;
  if (request.connection) filter.set_connection(*request.connection);
  if (request.address) filter.set_address(*request.address);
  if (request.port) filter.set_port(*request.port);
  for (const std::string& outcomes : request.outcomes) {
    if (outcomes.empty()) filter.add_outcome("");
    for (const auto& outcome : std::views::split(outcomes, ',')) {
      filter.add_outcome({outcome.begin(), outcome.end()});
    }
  }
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

int exit_code_for(bool damaged, bool failed) {
  if (damaged) return kExitCouldNotWork;
  return failed ? kExitFoundFailure : kExitOk;
}

int explain_files(const ExplainRequest& request, const Filter& filter) {
  std::optional<OutputFile> page;
  if (request.html) page = page_file_for(*request.html, request.paths);

  const Report report = read_input(request, filter);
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
  for (const std::string& damage : report.gaps.damage) say(escaped(damage));
  if (page && anything_was_readable) page->write(listing_as_html(listing, request.paths));
  return exit_code_for(damaged, listing.has_failure());
}

// Standard output has nothing but connections, numbered as they arrive.
int explain_live(const ExplainRequest& request, const Filter& filter) {
  std::size_t number = 0;
  bool failed = false;
  bool damaged = false;
  follow(*request.follow, [&](const Report& report) {
    for (const Connection& connection : report.connections) {
      if (!filter.admits(++number, connection)) continue;
      const Entry entry{number, &connection};
      std::cout << (request.json ? entry_as_json(entry)
                                 : verdict_as_text(entry, output_width()) + '\n');
      failed |= connection.diagnosis.failed;
    }
    flush_results();
    for (const std::string& gap : gap_sentences(report.gaps)) say(escaped(gap));
    for (const std::string& note : note_sentences(report.notes)) say(escaped(note));
    failed |= std::ranges::any_of(report.notes, &ProgramNote::failed);
    for (const std::string& damage : report.gaps.damage) say(escaped(damage));
    damaged |= !report.gaps.damage.empty();
  });
  return exit_code_for(damaged, failed);
}

}  // namespace

int explain(const ExplainRequest& request) {
  const Filter filter = filter_for(request);
  return request.follow ? explain_live(request, filter) : explain_files(request, filter);
}

}  // namespace iwarp::tools
