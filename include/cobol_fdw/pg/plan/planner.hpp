#pragma once

#include "cobol_fdw/pg/plan/estimate.hpp"
#include "cobol_fdw/pg/plan/scan_plan.hpp"

// The planner's callbacks, and what they share. All of this is server-style.
namespace cobol_fdw::pg {

// The fdw_private of a table's RelOptInfo.
struct PlannedTable {
  const BoundTable* table = nullptr;  // null if it cannot be read, which the executor will report
  ScanPlan plan;
  List* outputs = NIL;     // what the rest of the query needs of the table
  List* conditions = NIL;  // expressions, in the order in which they run
  bool pushes_all_conditions = false;
  Cost startup_cost = 0;
  Cost run_cost = 0;  // of finding the rows and decoding their columns, but not of returning them
  int workers = 0;
  double parallel_divisor = 1;  // how many processes' worth of work they do together
};

void get_relation_size(PlannerInfo* root, RelOptInfo* rel, Oid relation);
void get_paths(PlannerInfo* root, RelOptInfo* rel, Oid relation);
void get_upper_paths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                     RelOptInfo* output, void* extra);
ForeignScan* get_plan(PlannerInfo* root, RelOptInfo* rel, Oid relation, ForeignPath* path,
                      List* targets, List* clauses, Plan* outer_plan);
bool is_parallel_safe(PlannerInfo* root, RelOptInfo* rel, RangeTblEntry* entry);

// Once, when the library is loaded.
void install_planner_hook();

// With no workers, the path runs in the leader alone.
void set_workers(Path* path, int workers);

// The plan for a path that get_upper_paths made.
ForeignScan* make_aggregate_plan(PlannerInfo* root, ForeignPath* path, List* targets);

}  // namespace cobol_fdw::pg
