// Paths in which a scan's groups take the place of its rows, beneath any joins.

#include "cobol_fdw/pg/plan/members.hpp"
#include "cobol_fdw/pg/plan/pushed_paths.hpp"
#include "cobol_fdw/pg/plan/regrouping.hpp"
#include "cobol_fdw/pg/plan/row_use.hpp"
#include "cobol_fdw/pg/server/lists.hpp"

namespace cobol_fdw::pg {
namespace {

RelOptInfo* largest_table(PlannerInfo* root, const RelOptInfo* input) {
  RelOptInfo* largest = nullptr;
  for (int index = -1; (index = bms_next_member(input->relids, index)) >= 0;) {
    RelOptInfo* rel = root->simple_rel_array[index];
    if (rel == nullptr || !can_reduce(root, rel) || is_tested_for_existence(root, rel)) continue;
    if (largest == nullptr || rel->rows > largest->rows) largest = rel;
  }
  return largest;
}

// The group keys, under their numbers, and all else that the new aggregation reads.
PathTarget* aggregation_input(PlannerInfo* root, const PathTarget* rows,
                              const Regrouping& regrouped) {
  PathTarget* target = create_empty_pathtarget();
  for (int i = 0; i < list_length(rows->exprs); ++i) {
    if (const Index reference = get_pathtarget_sortgroupref(rows, i)) {
      add_column_to_pathtarget(target, expression_at(rows->exprs, i), reference);
    }
  }
  List* above = lappend(lappend(NIL, regrouped.result->exprs), regrouped.having);
  List* known = list_concat_copy(target->exprs, regrouped.inner_aggregates);
  for (Expr* var : Each<Expr>(vars_outside(as_node(above), known))) {
    // The others are read only inside the group keys.
    if (list_member(rows->exprs, var)) add_new_column_to_pathtarget(target, var);
  }
  add_new_columns_to_pathtarget(target, regrouped.inner_aggregates);
  return set_pathtarget_cost_width(root, target);
}

// The group keys and aggregates that the scan can compute, and the table's columns that the rest of
// the aggregation or a join reads.
PathTarget* scan_target(PlannerInfo* root, const RelOptInfo* rel, const PathTarget* aggregated,
                        const Regrouping& regrouped) {
  const bool is_joined = regrouped.is_joined;
  List* computed = NIL;
  for (Expr* input : Each<Expr>(aggregated->exprs)) {
    const bool is_key =
        !IsA(input, Var) && !regrouped.is_null_extended && contain_var_clause(as_node(input));
    if (list_member(regrouped.inner_aggregates, input) ||
        (is_key && kind_in_scan(root, rel, input, is_joined))) {
      computed = lappend(computed, input);
    }
  }
  PathTarget* target = create_empty_pathtarget();
  for (Var* var : Each<Var>(is_joined ? rel->reltarget->exprs : NIL)) {
    Relids users = bms_copy(rel->attr_needed[var->varattno - rel->min_attr]);
    if (!bms_is_subset(bms_del_member(users, 0), rel->relids)) {
      add_column_to_pathtarget(target, &var->xpr, 0);
    }
  }
  for (Var* var : Each<Var>(leaves_of(list_difference_ptr(aggregated->exprs, computed)))) {
    if (static_cast<Index>(var->varno) != rel->relid) continue;
    add_new_column_to_pathtarget(target, as_expression(beneath_outer_joins(root, as_node(var))));
  }
  add_new_columns_to_pathtarget(target, computed);
  return set_pathtarget_cost_width(root, target);
}

Path* sorted_for_grouping(PlannerInfo* root, RelOptInfo* output, Path* path) {
  List* order = root->group_pathkeys;
  return order == NIL ? path : &create_sort_path(root, output, path, order, -1)->path;
}

// The planner's way of dividing the sets among sorts and hash tables is private, so its result is
// copied.
List* grouping_set_paths(PlannerInfo* root, RelOptInfo* output, Path* below,
                         const Regrouping& regrouped) {
  List* paths = NIL;
  for (const Path* path : Each<Path>(output->pathlist)) {
    if (!IsA(path, GroupingSetsPath)) continue;
    auto* sets = copy_of<GroupingSetsPath>(path);
    const double share = below->rows / clamp_row_est(sets->subpath->rows);
    const Cost own = sets->path.total_cost - sets->subpath->total_cost;
    const bool needs_order = sets->aggstrategy != AGG_HASHED && sets->subpath->pathkeys != NIL;
    sets->subpath = needs_order ? sorted_for_grouping(root, output, below) : below;
    sets->path.pathtarget = regrouped.result;
    sets->qual = regrouped.having;
    sets->path.parallel_safe = false;
    sets->path.startup_cost = sets->path.total_cost = sets->subpath->total_cost + own * share;
    paths = lappend(paths, sets);
  }
  return paths;
}

List* aggregation_paths(PlannerInfo* root, RelOptInfo* output, Path* below, int flags,
                        const Regrouping& regrouped) {
  if (root->parse->groupingSets != NIL) return grouping_set_paths(root, output, below, regrouped);
  List* keys = get_sortgrouplist_exprs(group_clause(root), root->processed_tlist);
  const double groups = estimate_num_groups(root, keys, below->rows, nullptr, nullptr);
  const auto aggregate = [&](AggStrategy strategy, Path* input) {
    return create_agg_path(root, output, input, regrouped.result, strategy, AGGSPLIT_SIMPLE,
                           group_clause(root), regrouped.having, &regrouped.costs, groups);
  };

  // The query's own DISTINCT rules hashing out, and may be part of the order that it wants.
  if (regrouped.counts_distinct) {
    const bool has_keys = root->parse->groupClause != NIL;
    const AggStrategy strategy = !has_keys ? AGG_PLAIN : keys == NIL ? AGG_SORTED : AGG_HASHED;
    return lappend(NIL, aggregate(strategy, below));
  }
  if (groups_by_hash(root, flags)) return lappend(NIL, aggregate(AGG_HASHED, below));
  if ((flags & GROUPING_CAN_USE_SORT) == 0) return NIL;
  const AggStrategy strategy = root->parse->groupClause == NIL ? AGG_PLAIN : AGG_SORTED;
  return lappend(NIL, aggregate(strategy, sorted_for_grouping(root, output, below)));
}

// The node that renames the results finds them by their expressions. It could not tell a key that
// a grouping set leaves NULL from an equal key, or from a constant.
bool has_distinct_keys(PlannerInfo* root) {
  List* seen = NIL;
  for (Node* key :
       Each<Node>(get_sortgrouplist_exprs(root->parse->groupClause, root->processed_tlist))) {
    if (!contain_var_clause(key) || list_member(seen, key)) return false;
    seen = lappend(seen, key);
  }
  return true;
}

// A volatile function must be called once for each row, and a placeholder may have to be computed
// from any of the table's columns.
bool may_merge_rows(PlannerInfo* root, const RelOptInfo* input) {
  const Query* query = root->parse;
  if (root->placeholder_list != NIL || IS_OTHER_REL(input) ||
      input->cheapest_total_path == nullptr || (!query->hasAggs && query->groupClause == NIL)) {
    return false;
  }
  if (query->groupingSets != NIL && !has_distinct_keys(root)) return false;
  List* above = lappend(lappend(NIL, root->processed_tlist), query->havingQual);
  if (IS_JOIN_REL(input)) above = lappend(above, root->parse);
  return !may_be_volatile(root, as_node(above));
}

void add_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* rel, RelOptInfo* output,
               const GroupPathExtraData* extra, bool counts_distinct) {
  Regrouping regrouped{.is_joined = rel != input,
                       .is_null_extended = is_null_extended(root, rel),
                       .counts_distinct = counts_distinct};
  if (!regroup(root, rel, output->reltarget, castNode(List, extra->havingQual), regrouped) ||
      (counts_distinct && regrouped.keeps_aggregates)) {
    return;
  }
  const bool has_partial_path = rel == input && !has_members(root, rel) &&
                                root->parse->groupingSets == NIL && !regrouped.keeps_aggregates &&
                                (extra->flags & GROUPING_CAN_PARTIAL_AGG) != 0;
  if (has_partial_path) return;

  PathTarget* aggregated =
      aggregation_input(root, input->cheapest_total_path->pathtarget, regrouped);
  PathTarget* scanned = scan_target(root, rel, aggregated, regrouped);
  if (counts_distinct) {
    List* keys = get_sortgrouplist_exprs(root->parse->groupClause, root->processed_tlist);
    if (list_difference(list_difference(scanned->exprs, keys), regrouped.inner_aggregates) != NIL) {
      return;
    }
  }
  const ReducedScans scans = grouping_scans(root, rel, scanned, regrouped.is_joined);
  List* paths = NIL;
  // Workers may have been the best choice only because there were so many rows to join.
  for (Path* below : Each<Path>(reduced_inputs(root, input, rel, scans, input->pathlist))) {
    below = &create_projection_path(root, output, below, aggregated)->path;
    paths = list_concat(paths, aggregation_paths(root, output, below, extra->flags, regrouped));
  }
  for (Path* path : Each<Path>(paths)) add_path(output, make_renaming_path(output, path));
}

}  // namespace

void add_regrouping_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output,
                          const GroupPathExtraData* extra) {
  RelOptInfo* rel = IS_OTHER_REL(input) ? nullptr : largest_table(root, input);
  if (rel == nullptr || !may_merge_rows(root, input)) return;
  if (rel == input && !has_members(root, rel) && root->numOrderedAggs > 0 &&
      root->parse->groupingSets == NIL && grouping_is_hashable(group_clause(root))) {
    add_paths(root, input, rel, output, extra, true);
  }
  add_paths(root, input, rel, output, extra, false);
}

}  // namespace cobol_fdw::pg
