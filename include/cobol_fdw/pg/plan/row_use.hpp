#pragma once

#include "cobol_fdw/pg/server/postgres.hpp"

// What the rest of a query does with a table's rows. All of this is server-style.
namespace cobol_fdw::pg {

// Whether an outer join may fill its columns with NULLs, or show that it lacks a row.
bool is_null_extended(const PlannerInfo* root, const RelOptInfo* rel);

// Whether IN, EXISTS or NOT EXISTS only asks if it has a matching row.
bool is_tested_for_existence(const PlannerInfo* root, const RelOptInfo* rel);

// Whether an expression or a query may call a volatile function, which must happen for each row.
bool may_be_volatile(const PlannerInfo* root, Node* node);

// Whether a row that equals an earlier one can make no difference.
bool may_drop_repeats(PlannerInfo* root, const RelOptInfo* rel);

}  // namespace cobol_fdw::pg
