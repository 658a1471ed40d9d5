// Fails an unfiltered run of the tests if some row of the table was taken by no script.
#pragma once

#include <cstddef>

namespace iwarp::cm {

// A script took this row of table_rows() and stated its whole effect.
void note_row_checked(std::size_t row);

}  // namespace iwarp::cm
