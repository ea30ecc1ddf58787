#pragma once

#include "cobol_fdw/pg/plan/pushdown.hpp"

// Where the server cannot finish partial states, a scan still groups by the columns that the query
// needs, and the query's aggregates become aggregates of the scan's results. All of this is
// server-style.
namespace cobol_fdw::pg {

struct Regrouping {
  bool is_joined = false;
  bool is_null_extended = false;  // an outer join adds rows in which the table's columns are NULL
  bool counts_distinct = false;   // the scan does, which must then group by the query's own keys

  PathTarget* result = nullptr;  // the query's, with the new aggregates
  List* having = NIL;
  AggClauseCosts costs{};
  List* inner_aggregates = NIL;   // that the scan computes, each in a placeholder if nullable
  bool keeps_aggregates = false;  // which repeated rows do not affect, such as count(DISTINCT x)
};

// Fills in the rest of a Regrouping. False if some aggregate cannot be had from groups.
bool regroup(PlannerInfo* root, const RelOptInfo* rel, const PathTarget* result, List* having,
             Regrouping& out);

// How a scan would compute a group key or an Aggref, if it is of that table alone and it can.
std::optional<GroupColumn::Kind> kind_in_scan(PlannerInfo* root, const RelOptInfo* rel,
                                              Expr* expression, bool is_joined);

// Presents the columns of a path as the expressions of a relation's target, which the plans above
// it look for.
Path* make_renaming_path(RelOptInfo* rel, Path* input);

// Once, when the library is loaded.
void register_renaming_scan();

}  // namespace cobol_fdw::pg
