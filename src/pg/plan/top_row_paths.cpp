// ORDER BY with LIMIT. The scan drops the rows that cannot win, and the server sorts the rest.

#include <cmath>

#include "cobol_fdw/pg/plan/pushdown.hpp"
#include "cobol_fdw/pg/plan/pushed_paths.hpp"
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

std::optional<query::SortKey> match_sort_key(Matcher& matcher, SortGroupClause* clause,
                                             List* targets) {
  auto* expression = reinterpret_cast<Expr*>(
      call_server([&] { return get_sortgroupclause_expr(clause, targets); }));
  const std::optional<query::Expression> value = matcher.value(expression);
  const TypeCacheEntry* type = call_server([&] {
    return lookup_type_cache(exprType(as_node(expression)), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
  });
  const Oid collation = call_server([&] { return exprCollation(as_node(expression)); });
  if (!value || (clause->sortop != type->lt_opr && clause->sortop != type->gt_opr) ||
      (value->type.form == decode::Form::Text && !is_deterministic(collation))) {
    return std::nullopt;
  }
  return query::SortKey{*value, clause->sortop == type->gt_opr, clause->nulls_first, collation};
}

// What is computed beneath the sort would be computed for every row, and might fail for a loser.
bool is_harmless(Matcher matcher, Expr* expression) {
  if (IsA(expression, Var) || IsA(expression, Const)) return true;
  const std::optional<query::Expression> value = matcher.value(expression);
  return value && matcher.is_harmless(*value);
}

bool match_order(PlannerInfo* root, const RelOptInfo* rel, const PathTarget* sorted,
                 PushedWork& work) {
  const PlannedTable& planned = planned_table(rel);
  List* keys = get_sortgrouplist_exprs(root->parse->sortClause, root->processed_tlist);
  List* others = list_difference(sorted->exprs, keys);
  return push_down(rel, work, [&](Matcher& matcher, Pushdown& pushdown) {
    pushdown.top_count = static_cast<int>(root->limit_tuples);
    for (SortGroupClause* clause : Each<SortGroupClause>(root->parse->sortClause)) {
      const auto key = match_sort_key(matcher, clause, root->processed_tlist);
      if (!key) return false;
      pushdown.sort_keys.push_back(*key);
    }
    for (Expr* expression : Each<Expr>(others)) {
      if (!is_harmless({*planned.table, rel, NIL}, expression)) return false;
    }
    return !planned.has_domain;
  });
}

}  // namespace

void add_top_row_paths(PlannerInfo* root, RelOptInfo* input, RelOptInfo* output) {
  if (!has_exact_limit(root) || root->sort_pathkeys == NIL || output->pathlist == NIL) return;
  PathTarget* sorted = input->cheapest_total_path->pathtarget;
  PathTarget* result = static_cast<Path*>(linitial(output->pathlist))->pathtarget;

  // The scan keeps the keys of twice as many rows as are wanted.
  const double wanted = root->limit_tuples;
  const double bytes = 2 * wanted * (sorted->width + sizeof(Int128) * list_length(sorted->exprs));
  PushedWork work;
  if (bytes > static_cast<double>(memory_for_scan()) / 2 ||
      !match_order(root, input, sorted, work)) {
    return;
  }

  const PlannedTable& planned = planned_table(input);
  for (const int workers : {0, planned.workers}) {
    const double divisor = workers > 0 ? planned.parallel_divisor : 1;
    const double rows = clamp_row_est(input->rows / divisor);
    // In a random order, the chance that a row can still win falls as the scan goes on.
    const double passed = std::min(rows, 2 * wanted * (1 + std::log(std::max(rows / wanted, 1.0))));
    const Cost total =
        planned.reducing_cost(divisor) + rows * batch_operation_cost() + passed * cpu_tuple_cost;
    Path* path = make_scan_path(root, input, planned.target, passed, planned.startup_cost, total,
                                pack(work));
    set_workers(path, workers);
    if (workers > 0) path = gathered(root, path);

    path = &create_projection_path(root, input, path, sorted)->path;
    path = &create_sort_path(root, output, path, root->sort_pathkeys, wanted)->path;
    add_path(output,
             sorted == result ? path : apply_projection_to_path(root, output, path, result));
    if (planned.workers == 0 || !is_parallel_safe(root, as_node(work.expressions))) break;
  }
}

}  // namespace cobol_fdw::pg
