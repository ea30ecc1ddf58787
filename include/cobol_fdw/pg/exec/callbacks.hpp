#pragma once

#include "cobol_fdw/pg/server/postgres.hpp"

// The executor's callbacks, and that of ANALYZE.
namespace cobol_fdw::pg {

void set_executor_callbacks(FdwRoutine& routine);

bool analyze_table(Relation relation, AcquireSampleRowsFunc* acquire, BlockNumber* pages);

}  // namespace cobol_fdw::pg
