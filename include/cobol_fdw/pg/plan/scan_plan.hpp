#pragma once

#include "cobol_fdw/pg/table/privileges.hpp"

namespace cobol_fdw::pg {

// What the planner tells the executor, beside the plan's fdw_exprs: first the conditions, in the
// order in which they run, and then the operands and calls of what is pushed down.
struct ScanPlan {
  Access access;
  Expr* filename = nullptr;       // the argument of the cobol_read that the scan stands for
  List* output_attributes = NIL;  // of integers; unused by a plan that aggregates

  List* pushdown = NIL;  // packed

  // The security level of each condition. No condition sees a row that a lower level hides.
  List* levels = NIL;
  // How many of the first conditions see hidden rows, and so may keep a file from being opened.
  int early_count = 0;

  // Where a barrier view hides rows above the scan, as a join does, the query's conditions could
  // decide which bad values are met. The scan then starts by reading every row that passes this
  // many conditions, and only that reading reports bad values.
  int checked_count = -1;
  bool checks_first() const { return checked_count >= 0; }
};

// Server-style: to and from fdw_private.
List* pack(const ScanPlan& plan);
ScanPlan unpack(const List* fdw_private);

}  // namespace cobol_fdw::pg
