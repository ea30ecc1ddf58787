// Aggregates and DISTINCT over a scan that gives groups.

#include "cobol_fdw/pg/plan/pushed_paths.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/settings.hpp"

namespace cobol_fdw::pg {
namespace {

// The group keys, and the aggregates in the result or in HAVING. The planner's own function for
// this is private.
PathTarget* keys_and_aggregates(PlannerInfo* root, const PathTarget* result, List* above,
                                bool is_partial) {
  PathTarget* target = create_empty_pathtarget();
  for (int i = 0; i < list_length(result->exprs); ++i) {
    const Index reference = get_pathtarget_sortgroupref(result, i);
    if (reference != 0 &&
        get_sortgroupref_clause_noerr(reference, root->parse->groupClause) != nullptr) {
      add_column_to_pathtarget(target, expression_at(result->exprs, i), reference);
    }
  }
  for (Expr* leaf : Each<Expr>(leaves_of(above))) {
    if (IsA(leaf, Var)) continue;
    if (is_partial && IsA(leaf, Aggref)) {
      leaf = as_expression(copyObjectImpl(leaf));
      mark_partial_aggref(castNode(Aggref, leaf), AGGSPLIT_INITIAL_SERIAL);
    }
    add_new_column_to_pathtarget(target, leaf);
  }
  return set_pathtarget_cost_width(root, target);
}

void add_partial_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output) {
  const auto scan = [&](bool is_parallel) {
    return make_grouping_scan(root, input, output->reltarget, {.is_parallel = is_parallel});
  };
  if (Path* path = IS_OTHER_REL(input) ? scan(false) : nullptr) add_path(output, path);
  if (Path* path = output->consider_parallel ? scan(true) : nullptr) add_partial_path(output, path);
}

// Partial groups are handed on when memory is full, so a file that is in their order needs no
// spill. That is worth a second step if the groups are many and have many rows each.
bool may_come_in_runs(const RelOptInfo* input, double groups) {
  constexpr double kBytesPerGroup = 128;
  constexpr double kManyRows = 50;
  return groups * kBytesPerGroup > static_cast<double>(memory_for_scan()) &&
         groups * kManyRows < input->rows;
}

// The planner considers two steps only for workers and partitions, so these paths bring their own.
void add_serial_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output,
                      const GroupPathExtraData* extra) {
  auto* having = reinterpret_cast<List*>(extra->havingQual);
  List* above = list_concat_copy(output->reltarget->exprs, having);
  List* keys = get_sortgrouplist_exprs(group_clause(root), extra->targetList);
  const double groups = estimate_num_groups(root, keys, input->rows, nullptr, nullptr);

  // Simplifying an expression can dissolve a key in it, whose columns are then needed too.
  PathTarget* whole = keys_and_aggregates(root, output->reltarget, above, false);
  List* loose_vars = vars_outside(as_node(above), whole->exprs);
  if (root->parse->groupClause != NIL && loose_vars == NIL && !may_come_in_runs(input, groups)) {
    if (Path* scan = make_grouping_scan(root, input, whole, {.is_whole = true, .having = having})) {
      scan->rows =
          clamp_row_est(groups * clauselist_selectivity(root, having, 0, JOIN_INNER, nullptr));
      return add_path(output, &create_projection_path(root, output, scan, output->reltarget)->path);
    }
  }

  PathTarget* target = keys_and_aggregates(root, output->reltarget, above, true);
  add_new_columns_to_pathtarget(target, loose_vars);
  Path* scan = make_grouping_scan(root, input, target, {});
  if (scan == nullptr) return;
  AggClauseCosts costs{};
  get_agg_clause_costs(root, AGGSPLIT_FINAL_DESERIAL, &costs);
  const auto add_final_step = [&](AggStrategy strategy, Path* below) {
    add_path(output,
             &create_agg_path(root, output, below, output->reltarget, strategy,
                              AGGSPLIT_FINAL_DESERIAL, group_clause(root), having, &costs, groups)
                  ->path);
  };

  if (root->parse->groupClause == NIL) return add_final_step(AGG_PLAIN, scan);
  if (groups_by_hash(root, extra->flags)) return add_final_step(AGG_HASHED, scan);
  if ((extra->flags & GROUPING_CAN_USE_SORT) != 0) {
    List* order = root->group_pathkeys;
    add_final_step(AGG_SORTED,
                   order == NIL ? scan : &create_sort_path(root, output, scan, order, -1)->path);
  }
}

}  // namespace

// A sort looks as cheap for the few groups that are guessed, and is much slower if they are many.
bool groups_by_hash(PlannerInfo* root, int flags) {
  return (flags & GROUPING_CAN_USE_HASH) != 0 && group_clause(root) != NIL &&
         (enable_hashagg || (flags & GROUPING_CAN_USE_SORT) == 0);
}

void add_aggregate_paths(PlannerInfo* root, UpperRelationKind stage, RelOptInfo* input,
                         RelOptInfo* output, const GroupPathExtraData* extra) {
  if (root->parse->groupingSets != NIL || (extra->flags & GROUPING_CAN_PARTIAL_AGG) == 0) return;
  if (stage == UPPERREL_PARTIAL_GROUP_AGG) return add_partial_paths(root, input, output);
  add_serial_paths(root, input, output, extra);
}

void add_distinct_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output) {
  List* keys = distinct_clause(root);
  if (root->parse->hasDistinctOn || root->parse->hasTargetSRFs || keys == NIL ||
      !grouping_is_hashable(keys)) {
    return;
  }
  PathTarget* target = input->cheapest_total_path->pathtarget;
  const double groups = estimate_num_groups(root, target->exprs, input->rows, nullptr, nullptr);
  const ReducedScans scans = grouping_scans(root, input, target, false);
  for (Path* scan : Each<Path>(reduced_inputs(root, input, input, scans))) {
    add_path(output, &create_agg_path(root, output, scan, target, AGG_HASHED, AGGSPLIT_SIMPLE, keys,
                                      NIL, nullptr, groups)
                          ->path);
  }
}

}  // namespace cobol_fdw::pg
