#pragma once

#include "cobol_fdw/pg/plan/scan_plan.hpp"

// Row security and security_barrier views hide rows. PostgreSQL lets a query's leakproof conditions
// run before theirs, but in this scan no condition is leakproof: reading a column can raise an
// error or add to a count, and a condition decides which columns of a row are read.
namespace cobol_fdw::pg {

// Returns a table's conditions in the order in which they must run, and fills in what the plan says
// about them and about access to the table. Server-style.
List* order_conditions(PlannerInfo* root, const RelOptInfo* rel, ScanPlan& plan);

}  // namespace cobol_fdw::pg
