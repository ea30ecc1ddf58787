#pragma once

#include "cobol_fdw/pg/server/postgres.hpp"

// Where the server cannot finish partial states, a scan still groups by the columns that the query
// needs, and the query's aggregates become aggregates of the scan's results. All of this is
// server-style.
namespace cobol_fdw::pg {

struct Regrouping {
  PathTarget* result = nullptr;  // the query's, with the new aggregates
  List* having = NIL;
  AggClauseCosts costs{};
  List* inner_aggregates = NIL;   // that the scan computes
  bool keeps_aggregates = false;  // which repeated rows do not affect, such as count(DISTINCT x)
};

// False if some aggregate is neither of the table's columns alone nor indifferent to repeats.
bool regroup(PlannerInfo* root, const RelOptInfo* rel, bool is_joined, const PathTarget* result,
             List* having, Regrouping& out);

// Presents the columns of a path as the expressions of a relation's target, which the plans above
// it look for.
Path* make_renaming_path(RelOptInfo* rel, Path* input);

// Once, when the library is loaded.
void register_renaming_scan();

}  // namespace cobol_fdw::pg
