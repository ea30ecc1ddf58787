// ORDER BY with LIMIT. The scan drops the rows that cannot win, and the server sorts the rest.

#include <cmath>

#include "cobol_fdw/pg/plan/join_keys.hpp"
#include "cobol_fdw/pg/plan/members.hpp"
#include "cobol_fdw/pg/plan/pushdown.hpp"
#include "cobol_fdw/pg/plan/pushed_paths.hpp"
#include "cobol_fdw/pg/plan/row_use.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/settings.hpp"

namespace cobol_fdw::pg {
namespace {

// For anything but constants, the planner's number of rows is only an estimate.
bool has_exact_limit(const PlannerInfo* root) {
  const Query* query = root->parse;
  return root->limit_tuples > 0 && query->limitCount != nullptr && IsA(query->limitCount, Const) &&
         (query->limitOffset == nullptr || IsA(query->limitOffset, Const));
}

// A member of a UNION ALL may have another collation than the column that is sorted.
std::optional<query::SortKey> match_sort_key(Matcher& matcher, const SortGroupClause* clause,
                                             Expr* expression, Oid collation) {
  const std::optional<query::Expression> value = matcher.value(expression);
  const TypeCacheEntry* type = call_server([&] {
    return lookup_type_cache(exprType(as_node(expression)), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
  });
  if (!value || (clause->sortop != type->lt_opr && clause->sortop != type->gt_opr) ||
      (value->type.form == decode::Form::Text && !is_deterministic(collation))) {
    return std::nullopt;
  }
  return query::SortKey{*value, clause->sortop == type->gt_opr, clause->nulls_first, collation};
}

// What a scan is to go by.
struct Order {
  List* keys = NIL;        // all of the query's, or the first few
  List* conditions = NIL;  // that a row must meet to take one of the places
};

bool match_order(PlannerInfo* root, const RelOptInfo* rel, const Order& order, PushedWork& work) {
  List* clauses = root->parse->sortClause;
  List* keys_above = get_sortgrouplist_exprs(clauses, root->processed_tlist);
  return !planned_table(rel).has_domain &&
         push_down(rel, work, [&](Matcher& matcher, Pushdown& pushdown) {
           pushdown.top_count = static_cast<int>(root->limit_tuples);
           for (int i = 0; i < list_length(order.keys); ++i) {
             const Oid collation =
                 call_server([&] { return exprCollation(as_node(list_nth(keys_above, i))); });
             const auto key = match_sort_key(matcher, list_nth_node(SortGroupClause, clauses, i),
                                             expression_at(order.keys, i), collation);
             if (!key) return false;
             pushdown.sort_keys.push_back(*key);
           }
           pushdown.top_conditions = match_join_filters(matcher, order.conditions);
           return std::ssize(pushdown.top_conditions) == list_length(order.conditions);
         });
}

Path* make_top_row_scan(PlannerInfo* root, RelOptInfo* rel, const Order& order, bool is_parallel) {
  const PlannedTable& planned = planned_table(rel);
  PushedWork work;
  if ((is_parallel && planned.workers == 0) || !match_order(root, rel, order, work) ||
      (is_parallel && !is_parallel_safe(root, as_node(work.expressions)))) {
    return nullptr;
  }
  const double wanted = root->limit_tuples;
  const double divisor = is_parallel ? planned.parallel_divisor : 1;
  const double rows = clamp_row_est(rel->rows / divisor);
  // In a random order, the chance that a row can still win falls as the scan goes on.
  const double passed = std::min(rows, 2 * wanted * (1 + std::log(std::max(rows / wanted, 1.0))));
  const Cost total =
      planned.reducing_cost(divisor) + rows * batch_operation_cost() + passed * cpu_tuple_cost;
  Path* path =
      make_scan_path(root, rel, planned.target, passed, planned.startup_cost, total, pack(work));
  set_workers(path, is_parallel ? planned.workers : 0);
  return path;
}

ReducedScans scans_of_input(PlannerInfo* root, RelOptInfo* input, PathTarget* sorted) {
  return make_reduced_scans([&](bool is_parallel) -> Path* {
    if (is_parallel && !is_parallel_safe(root, as_node(sorted->exprs))) return nullptr;
    return over_members(root, input, sorted, [&](RelOptInfo* rel, PathTarget* own) -> Path* {
      List* keys =
          get_sortgrouplist_exprs(root->parse->sortClause, make_tlist_from_pathtarget(own));
      // What else is computed beneath the sort might have failed for a loser.
      if (!are_harmless(rel, list_difference(own->exprs, keys))) return nullptr;
      Path* path = make_top_row_scan(root, rel, {keys}, is_parallel);
      return path != nullptr ? &create_projection_path(root, rel, path, own)->path : nullptr;
    });
  });
}

bool is_of_table(PlannerInfo* root, const RelOptInfo* rel, Node* expression) {
  return bms_is_subset(pull_varnos(root, expression), rel->relids);
}

// The table whose columns the first sort key reads, if there is just one.
RelOptInfo* leading_table(PlannerInfo* root, List* keys) {
  int index = 0;
  if (!bms_get_singleton_member(pull_varnos(root, as_node(linitial(keys))), &index)) return nullptr;
  RelOptInfo* rel = find_base_rel(root, index);
  return has_members(root, rel) ? nullptr : rel;
}

// A row is beaten once enough better ones are sure to get through the joins.
ReducedScans scans_beneath_joins(PlannerInfo* root, RelOptInfo* rel, List* keys,
                                 const PathTarget* sorted) {
  Order order;
  for (Node* key : Each<Node>(keys)) {
    if (!is_of_table(root, rel, key)) break;
    order.keys = lappend(order.keys, key);
  }
  List* own = list_copy(order.keys);
  for (Node* output : Each<Node>(sorted->exprs)) {
    if (!contain_leaked_vars(output)) continue;
    if (!is_of_table(root, rel, output)) return {};
    own = lappend(own, output);
  }
  if (!are_harmless(rel, own) || may_be_volatile(root, as_node(root->parse))) return {};
  const std::optional<List*> conditions = sure_match_conditions(root, rel);
  if (!conditions) return {};
  order.conditions = *conditions;
  return make_reduced_scans(
      [&](bool is_parallel) { return make_top_row_scan(root, rel, order, is_parallel); });
}

}  // namespace

void add_top_row_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output) {
  if (!has_exact_limit(root) || root->sort_pathkeys == NIL || output->pathlist == NIL ||
      IS_UPPER_REL(input)) {
    return;
  }
  PathTarget* sorted = input->reltarget;
  PathTarget* result = static_cast<Path*>(linitial(output->pathlist))->pathtarget;

  // The scan keeps the keys of twice as many rows as are wanted.
  const double wanted = root->limit_tuples;
  const double bytes = 2 * wanted * (sorted->width + sizeof(Int128) * list_length(sorted->exprs));
  if (bytes > static_cast<double>(memory_for_scan()) / 2) return;

  List* keys = get_sortgrouplist_exprs(root->parse->sortClause, root->processed_tlist);
  RelOptInfo* rel = IS_JOIN_REL(input) ? leading_table(root, keys) : input;
  if (rel == nullptr || !can_reduce(root, rel)) return;
  const ReducedScans scans = rel == input ? scans_of_input(root, input, sorted)
                                          : scans_beneath_joins(root, rel, keys, sorted);
  // The planner may have freed those of the input's own paths that were in order already.
  for (Path* path : Each<Path>(reduced_inputs(root, input, rel, scans, output->pathlist))) {
    if (rel != input) path = &create_projection_path(root, input, path, sorted)->path;
    path = &create_sort_path(root, output, path, root->sort_pathkeys, wanted)->path;
    add_path(output,
             sorted == result ? path : apply_projection_to_path(root, output, path, result));
  }
}

}  // namespace cobol_fdw::pg
