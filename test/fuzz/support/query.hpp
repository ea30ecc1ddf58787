#pragma once

#include <string>
#include <vector>

#include "reading.hpp"

namespace cobol_fdw::fuzz {

// Runs a query with filters or aggregates, and holds its results to those worked
// out from the rows of the whole table. Any bytes make a query.
void check_query(std::string_view choices, const scan::Table& table, const std::string& file,
                 const Result& whole);

}  // namespace cobol_fdw::fuzz
