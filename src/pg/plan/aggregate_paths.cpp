// Aggregates and DISTINCT over a scan that gives partial groups.

#include "cobol_fdw/pg/plan/pushed_paths.hpp"
#include "cobol_fdw/pg/server/lists.hpp"

namespace cobol_fdw::pg {
namespace {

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

void add_partial_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output) {
  const auto scan = [&](bool is_parallel) {
    return make_grouping_scan(root, input, output->reltarget, is_parallel);
  };
  if (Path* path = IS_OTHER_REL(input) ? scan(false) : nullptr) add_path(output, path);
  if (Path* path = output->consider_parallel ? scan(true) : nullptr) add_partial_path(output, path);
}

// The planner considers two steps only for workers and partitions, so these paths bring their own.
void add_serial_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output,
                      const GroupPathExtraData* extra) {
  PathTarget* target = make_partial_target(root, output->reltarget, extra->havingQual);
  Path* scan = make_grouping_scan(root, input, target, false);
  if (scan == nullptr) return;

  AggClauseCosts costs{};
  get_agg_clause_costs(root, AGGSPLIT_FINAL_DESERIAL, &costs);
  List* keys = get_sortgrouplist_exprs(group_clause(root), extra->targetList);
  const double groups = estimate_num_groups(root, keys, input->rows, nullptr, nullptr);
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
  for (Path* scan : Each<Path>(grouping_scans(root, input, target))) {
    add_path(output, &create_agg_path(root, output, scan, target, AGG_HASHED, AGGSPLIT_SIMPLE, keys,
                                      NIL, nullptr, groups)
                          ->path);
  }
}

}  // namespace cobol_fdw::pg
