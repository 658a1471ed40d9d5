// A capture file through all of `iwarp explain`: reading, replay, diagnosis and every output.

#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/fuzz/memory_file.hpp"
#include "tests/fuzz/property.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/fuzz/text.hpp"
#include "tools/explain/analysis.hpp"
#include "tools/explain/output/html.hpp"
#include "tools/explain/output/json.hpp"
#include "tools/explain/output/text.hpp"

namespace iwarp::fuzz {
namespace {

std::size_t tags_in_page_of(const tools::Report& report) {
  const std::string page = tools::listing_as_html(tools::list(report), {});
  std::size_t count = 0;
  for (std::size_t at = 0; (at = page.find("</", at)) != std::string::npos; ++at) ++count;
  return count;
}

void check_outputs(const tools::Report& report, std::size_t width) {
  const tools::Listing listing = tools::list(report);
  require(is_printable(tools::listing_as_text(listing, width)), "the text is safe for a terminal");

  std::ostringstream json;
  tools::write_json(json, listing);
  require(nlohmann::json::accept(json.view()), "the JSON is valid");

  static const std::size_t kOwnTags = tags_in_page_of({});
  require(tags_in_page_of(report) == kOwnTags, "no input puts a tag in the page");
}

}  // namespace

void fuzz_capture(Bytes input) {
  const MemoryFile file{input};
  // As if another host had captured the first part too.
  const MemoryFile part{input.first(input.size() * 2 / 3)};
  tools::Inputs inputs{.paths = {file.path()}};
  if (input.size() % 4 == 0) inputs.paths.push_back(part.path());
  tools::Report report;
  try {
    report = tools::analyse(inputs, [](std::uint64_t done, std::uint64_t total) {
      require(done <= total, "progress ends at the file's size");
    });
  } catch (const std::runtime_error& error) {
    require(std::string_view{error.what()}.find(file.path().parent_path().native()) !=
                std::string_view::npos,
            "a refusal names the file");
    return;
  }
  for (const tools::Connection& connection : report.connections) {
    require(!connection.ends().empty(), "a connection has an end");
    require(!connection.diagnosis.summary.empty(), "a connection has its sentence");
    require(connection.diagnosis.failed || !tools::is_failure(connection.diagnosis.outcome),
            "a bad outcome is a failure");
  }
  check_outputs(report, 40 + input.size() % 61);
}

}  // namespace iwarp::fuzz
