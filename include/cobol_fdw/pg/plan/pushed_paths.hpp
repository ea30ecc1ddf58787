#pragma once

#include "cobol_fdw/pg/plan/planner.hpp"
#include "cobol_fdw/pg/plan/reduced_inputs.hpp"

// Scans that do more than filter, and the paths that are built on them. All of this is
// server-style.
namespace cobol_fdw::pg {

// Whether a relation is one of our tables, or has only such members, and their scans would be all
// that runs beneath an upper step.
bool can_reduce(PlannerInfo* root, const RelOptInfo* rel);

// Whether some expressions of one table raise no error, so that it does not matter for which of its
// rows they are computed.
bool are_harmless(const RelOptInfo* rel, const List* expressions);

struct Grouping {
  bool is_parallel = false;
  bool is_joined = false;  // it must raise no error for a row that a join might have dropped
  bool is_whole = false;   // each group comes once; otherwise a step above combines them
  List* having = NIL;      // for whole groups
};

// A scan that gives groups with the target's keys and aggregates, or null if it cannot. Each member
// of a relation gives its own, so those cannot be whole or count distinct values.
Path* make_grouping_scan(PlannerInfo* root, RelOptInfo* rel, PathTarget* target,
                         const Grouping& grouping);
ReducedScans grouping_scans(PlannerInfo* root, RelOptInfo* rel, PathTarget* target, bool is_joined);

// The aggregate that a placeholder carries through an outer join, or any other expression as it is.
Node* without_placeholder(Node* expression);

// Whether the step above such a scan is to use a hash table. The flags are GroupPathExtraData's.
bool groups_by_hash(PlannerInfo* root, int flags);

// GROUP BY and aggregates, which the scan finishes itself or the server does from partial states.
void add_aggregate_paths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                         RelOptInfo* output, const GroupPathExtraData* extra);

// The same over joins, with grouping sets, or with DISTINCT in an aggregate.
void add_regrouping_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output,
                          const GroupPathExtraData* extra);

// SELECT DISTINCT.
void add_distinct_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output);

// ORDER BY with LIMIT.
void add_top_row_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output);

// The plan for a path of make_grouping_scan().
ForeignScan* make_grouping_plan(PlannerInfo* root, ForeignPath* path, List* targets);

// The Vars that an expression reads outside some known parts of it.
List* vars_outside(Node* expression, const List* known);

// The Vars and aggregates that some expressions are computed from.
List* leaves_of(List* expressions);

}  // namespace cobol_fdw::pg
