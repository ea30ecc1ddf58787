// The path and the plan of a scan that gives groups.

#include "cobol_fdw/pg/plan/pushdown.hpp"
#include "cobol_fdw/pg/plan/pushed_paths.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/settings.hpp"
#include "cobol_fdw/query/aggregator.hpp"

namespace cobol_fdw::pg {
namespace {

// After a concurrent update the executor runs subqueries again, and some minor releases then take
// no rows from a foreign scan that aggregates.
bool may_be_rechecked(const PlannerInfo* root) {
  for (; root != nullptr; root = root->parent_root) {
    const CmdType command = root->parse->commandType;
    if ((command != CMD_SELECT && command != CMD_INSERT) || root->parse->rowMarks != NIL)
      return true;
  }
  return false;
}

bool match_groups(const RelOptInfo* rel, const PathTarget* target, bool is_joined,
                  PushedWork& work) {
  return push_down(rel, work, [&](Matcher& matcher, Pushdown& pushdown) {
    pushdown.makes_groups = true;
    for (Expr* expression : Each<Expr>(target->exprs)) {
      std::optional<GroupColumn> column = match_group_column(matcher, expression, is_joined);
      if (!column) return false;
      pushdown.group_columns.push_back(std::move(*column));
    }
    return true;
  });
}

// The planner builds a plan from a path's relation, which must not say that it is a plain table.
RelOptInfo* as_grouped(const RelOptInfo* rel, PathTarget* target) {
  RelOptInfo* grouped = makeNode(RelOptInfo);
  *grouped = *rel;
  grouped->reloptkind = RELOPT_OTHER_UPPER_REL;
  grouped->relid = 0;
  grouped->reltarget = target;
  grouped->baserestrictinfo = NIL;
  return grouped;
}

}  // namespace

List* leaves_of(List* expressions) {
  return pull_var_clause(as_node(expressions), PVC_INCLUDE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS |
                                                   PVC_INCLUDE_PLACEHOLDERS);
}

bool can_reduce(PlannerInfo* root, const RelOptInfo* rel) {
  if (!IS_SIMPLE_REL(rel) || rel->fdwroutine == nullptr ||
      rel->fdwroutine->GetForeignRelSize != get_relation_size || rel->fdw_private == nullptr) {
    return false;
  }
  // A condition without columns would be tested by a node above a plain scan.
  return planned_table(rel).may_push_down &&
         extract_actual_clauses(rel->baserestrictinfo, true) == NIL &&
         !IS_DUMMY_REL(const_cast<RelOptInfo*>(rel)) && !may_be_rechecked(root) &&
         bms_is_empty(rel->lateral_relids);
}

Path* make_grouping_scan(PlannerInfo* root, RelOptInfo* rel, PathTarget* target, bool is_parallel,
                         bool is_joined) {
  const PlannedTable& planned = planned_table(rel);
  PushedWork work;
  if (is_parallel && (planned.workers == 0 || !is_parallel_safe(root, as_node(target->exprs)))) {
    return nullptr;
  }
  if (!match_groups(rel, target, is_joined, work)) return nullptr;

  List* keys = NIL;
  for (Expr* expression : Each<Expr>(target->exprs)) {
    if (!IsA(expression, Aggref)) keys = lappend(keys, expression);
  }
  const double divisor = is_parallel ? planned.parallel_divisor : 1;
  const double rows = clamp_row_est(rel->rows / divisor);
  const int width = list_length(target->exprs);

  // Of groups that do not fit in memory together, a row finds its own only by chance.
  const double groups = estimate_num_groups(root, keys, rows, nullptr, nullptr);
  const double room =
      static_cast<double>(memory_for_groups()) /
      query::Aggregator::bytes_per_group(list_length(keys), width - list_length(keys));
  const double results = groups <= room ? groups : std::max(groups, rows * (1 - room / groups));

  const Cost startup =
      planned.startup_cost + planned.run_cost / divisor + rows * width * batch_operation_cost();
  const Cost total = startup + results * (cpu_tuple_cost + 2 * width * cpu_operator_cost);
  Path* path =
      make_upper_path(root, as_grouped(rel, target), target, results, startup, total, pack(work));
  set_workers(path, is_parallel ? planned.workers : 0);
  return path;
}

Path* gathered(PlannerInfo* root, Path* partial) {
  double rows = partial->rows * partial->parallel_workers;
  return &create_gather_path(root, partial->parent, partial, partial->pathtarget, nullptr, &rows)
              ->path;
}

List* grouping_scans(PlannerInfo* root, RelOptInfo* rel, PathTarget* target) {
  Path* serial = make_grouping_scan(root, rel, target, false);
  if (serial == nullptr) return NIL;
  Path* partial = make_grouping_scan(root, rel, target, true);
  return partial != nullptr ? lappend(lappend(NIL, serial), gathered(root, partial))
                            : lappend(NIL, serial);
}

// The scan's own target list has the keys and aggregates, and then, as junk, the columns that the
// plan's expressions need, which must have something to refer to.
ForeignScan* make_grouping_plan(PlannerInfo* /*root*/, ForeignPath* path, List* targets) {
  const PlannedTable& planned = planned_table(path->path.parent);
  const PushedWork work = unpack_work(path->fdw_private);
  List* scan_targets = make_tlist_from_pathtarget(path->path.pathtarget);
  const int computed = list_length(scan_targets);
  scan_targets = add_to_flat_tlist(scan_targets, leaves_of(work.expressions));
  for (TargetEntry* entry : Each<TargetEntry>(scan_targets)) {
    entry->resjunk = entry->resno > computed;
    entry->ressortgroupref = 0;
  }
  ScanPlan plan = planned.plan;
  plan.pushdown = work.pushdown;
  return make_foreignscan(targets, NIL, 0, work.expressions, pack(plan), scan_targets, NIL,
                          nullptr);
}

}  // namespace cobol_fdw::pg
