#include <algorithm>

#include "cm/table_listing.hpp"
#include "tests/tools/helpers.hpp"

namespace iwarp::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

TEST(States, ListsEveryRowAndWhatHasNone) {
  const Result result = run_iwarp({"states"});
  ASSERT_TRUE(result.succeeded()) << result;
  const auto rows = std::ranges::count_if(lines_of(result.out), [](const std::string& line) {
    return line.find(" -> ") != std::string::npos || line.find(" stays") != std::string::npos;
  });
  EXPECT_EQ(rows, cm::table_rows().size());
  EXPECT_THAT(result.out, ContainsRegex("\nACCEPTING\n  RTR +-> OFFLOADED +report_established\n"));
  EXPECT_THAT(result.out, ContainsRegex("\nCLOSED\n  ignores: [A-Z_ \n]+  refuses: BIND CONNECT"));
}

TEST(States, DiagramInTheDocsIsCurrent) {
  const Result diagram = run_iwarp({"states", "--dot"});
  ASSERT_THAT(diagram.out, HasSubstr("\"ACCEPTING\" -> \"OFFLOADED\""));
  EXPECT_NE(read_file(source_directory() / "docs/states.svg").find(diagram.out), std::string::npos)
      << "The table has changed. Run scripts/draw-states.";
}

}  // namespace
}  // namespace iwarp::test
