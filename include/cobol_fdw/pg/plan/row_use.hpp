#pragma once

#include "cobol_fdw/pg/server/postgres.hpp"

// What the rest of a query does with a table's rows. All of this is server-style.
namespace cobol_fdw::pg {

// Whether an outer join may fill its columns with NULLs, or show that it lacks a row.
bool is_nullable(const PlannerInfo* root, const RelOptInfo* rel);

// Whether IN, EXISTS or NOT EXISTS only asks if it has a matching row.
bool is_only_searched(const PlannerInfo* root, const RelOptInfo* rel);

// Whether a row that equals an earlier one can make no difference.
bool needs_each_row_once(PlannerInfo* root, const RelOptInfo* rel);

}  // namespace cobol_fdw::pg
