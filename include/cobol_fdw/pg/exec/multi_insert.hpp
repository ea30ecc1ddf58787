#pragma once

#include "cobol_fdw/pg/server/postgres.hpp"

// Runs an INSERT as COPY would, with many rows to each call of the table's access method and to
// each WAL record. All of this is server-style.
namespace cobol_fdw::pg {

// Whether rows may be held back from the table of a rewritten INSERT with no change in the result.
bool can_multi_insert(const Query* insert, Relation target);

// Returns the number of rows.
uint64 run_multi_insert(PlannedStmt* insert, const char* text);

}  // namespace cobol_fdw::pg
