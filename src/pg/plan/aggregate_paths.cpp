// Planning a scan that aggregates. It always gives partial results, for a Finalize Aggregate above
// it to combine, so that it can run in workers and let go of its groups when memory is full.

#include "cobol_fdw/pg/plan/planner.hpp"
#include "cobol_fdw/pg/plan/shapes.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/lists.hpp"

namespace cobol_fdw::pg {
namespace {

// Roughly what the scan keeps for a key or an aggregate of one group.
constexpr double kBytesPerGroupColumn = 100;

List* leaves_of(List* expressions) {
  return pull_var_clause(as_node(expressions), PVC_INCLUDE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS |
                                                   PVC_INCLUDE_PLACEHOLDERS);
}

// What a partial aggregation hands to the final one: the group keys, and the aggregates and other
// columns in the result or in HAVING. The planner's own function for this is private.
PathTarget* make_partial_target(PlannerInfo* root, const PathTarget* result, Node* having) {
  PathTarget* partial = create_empty_pathtarget();
  List* others = having != nullptr ? lappend(NIL, having) : NIL;
  for (int i = 0; i < list_length(result->exprs); ++i) {
    auto* expression = static_cast<Expr*>(list_nth(result->exprs, i));
    const Index reference = get_pathtarget_sortgroupref(result, i);
    if (reference != 0 && get_sortgroupref_clause_noerr(reference, group_clause(root)) != nullptr) {
      add_column_to_pathtarget(partial, expression, reference);
    } else {
      others = lappend(others, expression);
    }
  }
  for (Expr* leaf : Each<Expr>(leaves_of(others))) {
    if (IsA(leaf, Aggref)) {
      leaf = static_cast<Expr*>(copyObjectImpl(leaf));
      mark_partial_aggref(castNode(Aggref, leaf), AGGSPLIT_INITIAL_SERIAL);
    }
    add_new_column_to_pathtarget(partial, leaf);
  }
  return set_pathtarget_cost_width(root, partial);
}

bool can_compute(const PathTarget* target, const RelOptInfo* input) {
  return guard([&] {
    const ColumnFinder finder(*static_cast<const PlannedTable*>(input->fdw_private)->table, input);
    try {
      for (Expr* expression : Each<Expr>(target->exprs)) {
        const auto* aggregate = AS_NODE(Aggref, expression);
        const bool matches = aggregate != nullptr ? match_aggregate(aggregate, finder).has_value()
                                                  : match_group_key(expression, finder).has_value();
        if (!matches) return false;
      }
    } catch (const Error&) {
      return false;  // the executor will report it
    }
    return true;
  });
}

// After a concurrent update the executor runs subqueries again, and some minor releases
// then take no rows from a foreign scan that aggregates.
bool may_be_rechecked(const PlannerInfo* root) {
  for (; root != nullptr; root = root->parent_root) {
    const CmdType command = root->parse->commandType;
    if ((command != CMD_SELECT && command != CMD_INSERT) || root->parse->rowMarks != NIL)
      return true;
  }
  return false;
}

bool can_aggregate(PlannerInfo* root, RelOptInfo* input, const GroupPathExtraData* extra) {
  const auto* planned = static_cast<const PlannedTable*>(input->fdw_private);
  // A condition without columns would be tested by a node above a plain scan.
  return IS_SIMPLE_REL(input) && planned != nullptr && planned->table != nullptr &&
         planned->pushes_all_conditions &&
         extract_actual_clauses(input->baserestrictinfo, true) == NIL && !IS_DUMMY_REL(input) &&
         !may_be_rechecked(root) && bms_is_empty(input->lateral_relids) &&
         root->parse->groupingSets == NIL && (extra->flags & GROUPING_CAN_PARTIAL_AGG) != 0;
}

double estimate_groups(PlannerInfo* root, const PathTarget* target, double rows) {
  List* keys = NIL;
  for (Expr* expression : Each<Expr>(target->exprs)) {
    if (!IsA(expression, Aggref)) keys = lappend(keys, expression);
  }
  return estimate_num_groups(root, keys, rows, nullptr, nullptr);
}

Path* make_aggregating_scan(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output,
                            PathTarget* target, int workers) {
  const auto* planned = static_cast<const PlannedTable*>(input->fdw_private);
  const double divisor = workers > 0 ? planned->parallel_divisor : 1;
  const double rows = clamp_row_est(input->rows / divisor);
  const double width = list_length(target->exprs);

  // Of groups that do not fit in memory together, a row finds its own only by chance.
  const double groups = estimate_groups(root, target, rows);
  const double room =
      static_cast<double>(get_hash_memory_limit()) / (std::max(width, 1.0) * kBytesPerGroupColumn);
  const double results = groups <= room ? groups : std::max(groups, rows * (1 - room / groups));

  const Cost startup =
      planned->startup_cost + planned->run_cost / divisor + rows * width * batch_operation_cost();
  const Cost total = startup + results * (cpu_tuple_cost + 4 * width * cpu_operator_cost);
  Path* path = make_upper_path(root, output, target, results, startup, total,
                               lappend_int(NIL, static_cast<int>(input->relid)));
  set_workers(path, workers);
  return path;
}

void add_partial_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output) {
  const auto* planned = static_cast<const PlannedTable*>(input->fdw_private);
  PathTarget* target = output->reltarget;
  if (!can_compute(target, input)) return;
  if (IS_OTHER_REL(input)) {  // a partition
    add_path(output, make_aggregating_scan(root, input, output, target, 0));
  }
  if (planned->workers > 0 && output->consider_parallel) {
    add_partial_path(output, make_aggregating_scan(root, input, output, target, planned->workers));
  }
}

// The planner considers two steps only for workers and partitions, so these paths bring their own.
void add_serial_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output,
                      const GroupPathExtraData* extra) {
  PathTarget* target = make_partial_target(root, output->reltarget, extra->havingQual);
  if (!can_compute(target, input)) return;
  Path* scan = make_aggregating_scan(root, input, output, target, 0);

  AggClauseCosts costs{};
  get_agg_clause_costs(root, AGGSPLIT_FINAL_DESERIAL, &costs);
  const double groups = estimate_groups(root, target, input->rows);
  const auto add_final_step = [&](AggStrategy strategy, Path* below) {
    add_path(output, &create_agg_path(root, output, below, output->reltarget, strategy,
                                      AGGSPLIT_FINAL_DESERIAL, group_clause(root),
                                      reinterpret_cast<List*>(extra->havingQual), &costs, groups)
                          ->path);
  };

  if (root->parse->groupClause == NIL) return add_final_step(AGG_PLAIN, scan);
  if ((extra->flags & GROUPING_CAN_USE_HASH) != 0 && group_clause(root) != NIL) {
    add_final_step(AGG_HASHED, scan);
  }
  if ((extra->flags & GROUPING_CAN_USE_SORT) != 0) {
    List* order = root->group_pathkeys;
    add_final_step(AGG_SORTED,
                   order == NIL ? scan : &create_sort_path(root, output, scan, order, -1)->path);
  }
}

}  // namespace

void get_upper_paths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                     RelOptInfo* output, void* extra) {
  if (stage != UPPERREL_PARTIAL_GROUP_AGG && stage != UPPERREL_GROUP_AGG) return;
  const auto* grouping = static_cast<const GroupPathExtraData*>(extra);
  if (!can_aggregate(root, input, grouping)) return;
  if (stage == UPPERREL_PARTIAL_GROUP_AGG) {
    add_partial_paths(root, input, output);
  } else {
    add_serial_paths(root, input, output, grouping);
  }
}

// The scan's own target list has the keys and aggregates, and then, as junk, the other columns of
// its conditions, which must have something to refer to.
ForeignScan* make_aggregate_plan(PlannerInfo* root, ForeignPath* path, List* targets) {
  const RelOptInfo* input = find_base_rel(root, linitial_int(path->fdw_private));
  const auto* planned = static_cast<const PlannedTable*>(input->fdw_private);

  List* scan_targets = add_to_flat_tlist(NIL, leaves_of(path->path.pathtarget->exprs));
  const int computed = list_length(scan_targets);
  scan_targets = add_to_flat_tlist(scan_targets, leaves_of(planned->conditions));
  for (TargetEntry* entry : Each<TargetEntry>(scan_targets))
    entry->resjunk = entry->resno > computed;

  return make_foreignscan(targets, NIL, 0, planned->conditions, pack(planned->plan), scan_targets,
                          NIL, nullptr);
}

}  // namespace cobol_fdw::pg
