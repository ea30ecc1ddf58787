#pragma once

#include <string>
#include <vector>

#include "reading.hpp"

namespace cobol_fdw::fuzz {

// Runs a random query with filters or aggregates, and holds its results to those worked
// out from the rows of the whole table.
void check_query(size_t seed, const table::Table& table, const std::string& file,
                 const Result& whole);

}  // namespace cobol_fdw::fuzz
