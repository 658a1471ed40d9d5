#include "tests/cm/row_coverage.hpp"

#include <gtest/gtest.h>

#include <set>

#include "cm/table_listing.hpp"
#include "trace/format.hpp"

namespace iwarp::cm {
namespace {

std::set<std::size_t> checked_rows;

class RowCoverage : public testing::Environment {
  void TearDown() override {
    if (GTEST_FLAG_GET(filter) != "*") return;
    for (std::size_t index = 0; const RowInfo& row : table_rows()) {
      if (checked_rows.contains(index++)) continue;
      ADD_FAILURE() << "no script takes the row " << trace::parse_cm_state(row.from) << " + "
                    << trace::parse_cm_input(row.input) << " -> " << trace::parse_cm_state(row.to);
    }
  }
};

[[maybe_unused]] const auto* const kRegistered = testing::AddGlobalTestEnvironment(new RowCoverage);

}  // namespace

void note_row_checked(std::size_t row) { checked_rows.insert(row); }

}  // namespace iwarp::cm
