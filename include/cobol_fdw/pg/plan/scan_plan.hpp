#pragma once

#include "cobol_fdw/pg/table/privileges.hpp"

namespace cobol_fdw::pg {

// What the planner tells the executor, beside the conditions, which are the plan's fdw_exprs in the
// order in which they run. Nothing in it depends on the files or the copybook.
struct ScanPlan {
  Access access;
  List* output_attributes = NIL;  // of integers; unused by a plan that aggregates
  List* early_conditions = NIL;   // the indexes of those that security lets run before the others
};

// Server-style: to and from fdw_private.
List* pack(const ScanPlan& plan);
ScanPlan unpack(const List* fdw_private);

}  // namespace cobol_fdw::pg
