#pragma once

#include "cobol_fdw/pg/plan/estimate.hpp"
#include "cobol_fdw/pg/plan/pushdown.hpp"
#include "cobol_fdw/pg/plan/scan_plan.hpp"
#include "cobol_fdw/pg/server/guard.hpp"

// The planner's callbacks, and what they share. All of this is server-style.
namespace cobol_fdw::pg {

// What one path has its scan do, in the form that the plan will have.
struct PushedWork {
  List* expressions = NIL;  // the plan's fdw_exprs
  List* pushdown = NIL;
};

// To and from a path's fdw_private.
List* pack(const PushedWork& work);
PushedWork unpack_work(const List* fdw_private);

// The fdw_private of a table's RelOptInfo.
struct PlannedTable {
  const BoundTable* table = nullptr;  // null if it cannot be read, which the executor will report
  ScanPlan plan;
  PathTarget* target = nullptr;  // what the rest of the query needs of the table
  List* conditions = NIL;        // expressions, in the order in which they run
  List* join_conditions = NIL;   // see join_keys.hpp
  PushedWork row_work;           // of a scan that just returns rows
  bool drops_repeats = false;    // in such a scan
  bool may_push_down = false;
  bool has_domain = false;

  Cost startup_cost = 0;
  Cost run_cost = 0;  // of finding the rows and decoding their columns, but not of returning them
  int workers = 0;
  double parallel_divisor = 1;  // how many processes' worth of work they do together

  // Of the same for a scan that gives groups or top rows. The discount keeps it ahead where so few
  // rows are expected that the planner would call it a tie, since that guess is often far too low.
  Cost reducing_cost(double divisor) const { return startup_cost + 0.9 * run_cost / divisor; }
};

inline const PlannedTable& planned_table(const RelOptInfo* rel) {
  return *static_cast<const PlannedTable*>(rel->fdw_private);
}

// Runs C++. Privileges have not been checked yet, so the planner must not tell what is wrong with a
// copybook. The executor will meet the same error.
template <typename Function>
void unless_unreadable(Function function) {
  guard([&] {
    try {
      function();
    } catch (const Error&) {
      return;
    }
  });
}

// For a scan that is read to its end. It must take all the conditions, and then whatever more a C++
// function matches.
template <typename Function>
bool push_down(const RelOptInfo* rel, PushedWork& work, Function match_more) {
  const PlannedTable& planned = planned_table(rel);
  bool is_pushed = false;
  unless_unreadable([&] {
    Matcher matcher(*planned.table, rel, planned.conditions);
    Pushdown pushdown;
    pushdown.filters = match_filters(matcher, planned.conditions, true);
    if (std::ssize(pushdown.filters) < list_length(planned.conditions)) return;
    pushdown.join_filters = match_join_filters(matcher, planned.join_conditions);
    is_pushed = match_more(matcher, pushdown);
    work = {matcher.expressions(), pack_pushdown(pushdown)};
  });
  return is_pushed;
}

void get_relation_size(PlannerInfo* root, RelOptInfo* rel, Oid relation);
void get_paths(PlannerInfo* root, RelOptInfo* rel, Oid relation);
void get_upper_paths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                     RelOptInfo* output, void* extra);
ForeignScan* get_plan(PlannerInfo* root, RelOptInfo* rel, Oid relation, ForeignPath* path,
                      List* targets, List* clauses, Plan* outer_plan);
bool can_use_workers(PlannerInfo* root, RelOptInfo* rel, RangeTblEntry* entry);

// Once, when the library is loaded.
void install_planner_hooks();

// With no workers, the path runs in the leader alone.
void set_workers(Path* path, int workers);

}  // namespace cobol_fdw::pg
