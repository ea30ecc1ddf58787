#pragma once

#include "cobol_fdw/pg/plan/planner.hpp"

// Scans that do more than filter, and the paths that are built on them. All of this is
// server-style.
namespace cobol_fdw::pg {

// Whether a relation is one of our tables, whose scan would be all that runs beneath an upper step.
bool can_reduce(PlannerInfo* root, const RelOptInfo* rel);

struct Grouping {
  bool is_parallel = false;
  bool is_joined = false;  // it must raise no error for a row that a join might have dropped
  bool is_whole = false;   // each group comes once; otherwise a step above combines them
  List* having = NIL;      // for whole groups
};

// A scan that gives groups with the target's keys and aggregates, or null if it cannot.
Path* make_grouping_scan(PlannerInfo* root, RelOptInfo* rel, PathTarget* target,
                         const Grouping& grouping);

// Such a scan alone and, where workers can share it, beneath a Gather.
List* grouping_scans(PlannerInfo* root, RelOptInfo* rel, PathTarget* target);
Path* gathered(PlannerInfo* root, Path* partial);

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
