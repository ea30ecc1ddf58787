// The path and the plan of a scan that gives groups.

#include "cobol_fdw/pg/plan/members.hpp"
#include "cobol_fdw/pg/plan/pushdown.hpp"
#include "cobol_fdw/pg/plan/pushed_paths.hpp"
#include "cobol_fdw/pg/server/lists.hpp"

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

// Float sums and variances are left out, since only the server's own functions can finish them.
bool can_finish(const GroupColumn& column) {
  using Kind = GroupColumn::Kind;
  if (column.kind == Kind::Variance || column.kind == Kind::CountDistinct) return false;
  return std::ranges::all_of(column.expressions, [&](const query::Expression& argument) {
    const bool is_summed = column.kind == Kind::Sum || column.kind == Kind::Average;
    return stays_in_range(argument) && !(is_summed && argument.type.form == decode::Form::Float);
  });
}

bool match_groups(const RelOptInfo* rel, const PathTarget* target, const Grouping& grouping,
                  PushedWork& work) {
  return push_down(rel, work, [&](Matcher& matcher, Pushdown& pushdown) {
    pushdown.makes_groups = true;
    pushdown.makes_whole_groups = grouping.is_whole;
    // Counts of distinct values can be added up only if no value is counted twice for a group.
    bool needs_exact_keys = grouping.is_whole;
    bool has_exact_keys = !grouping.is_parallel;
    for (Expr* expression : Each<Expr>(target->exprs)) {
      std::optional<GroupColumn> column =
          match_group_column(matcher, expression, grouping.is_joined);
      if (!column || (grouping.is_whole && !can_finish(*column))) return false;
      needs_exact_keys |= column->kind == GroupColumn::Kind::CountDistinct;
      if (column->kind == GroupColumn::Kind::Key) {
        const Oid collation = call_server([&] { return exprCollation(as_node(expression)); });
        has_exact_keys &= is_told_apart(column->expressions.front(), collation);
      }
      pushdown.group_columns.push_back(std::move(*column));
    }
    return has_exact_keys || !needs_exact_keys;
  });
}

bool find_vars(Node* node, std::pair<const List*, List*>* known_and_found) {
  if (node == nullptr || list_member(known_and_found->first, node)) return false;
  if (IsA(node, Var)) known_and_found->second = list_append_unique(known_and_found->second, node);
  return walk_children(node, find_vars, known_and_found);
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

Path* group_one_table(PlannerInfo* root, RelOptInfo* rel, PathTarget* target,
                      const Grouping& grouping) {
  const bool is_parallel = grouping.is_parallel;
  const PlannedTable& planned = planned_table(rel);
  PushedWork work;
  if (is_parallel && (planned.workers == 0 || !is_parallel_safe(root, as_node(target->exprs)))) {
    return nullptr;
  }
  if (!match_groups(rel, target, grouping, work)) return nullptr;

  List* keys = NIL;
  for (Expr* expression : Each<Expr>(target->exprs)) {
    if (!IsA(expression, Aggref)) keys = lappend(keys, expression);
  }
  const double divisor = is_parallel ? planned.parallel_divisor : 1;
  const double rows = clamp_row_est(rel->rows / divisor);
  const int width = list_length(target->exprs);

  // Without statistics the planner takes each key to have 200 values, and a condition to be very
  // selective. Wrongly leaving the rows to the executor would cost far more than the opposite.
  constexpr double kUsualRowsPerGroup = 20;
  EstimationInfo estimation{};
  double results = estimate_num_groups(root, keys, rows, nullptr, &estimation);
  if ((estimation.flags & SELFLAG_USED_DEFAULT) != 0) {
    results = clamp_row_est(std::min(results, rows / kUsualRowsPerGroup));
  }

  const Cost startup = planned.reducing_cost(divisor) + rows * width * batch_operation_cost();
  const Cost total = startup + results * (cpu_tuple_cost + 2 * width * cpu_operator_cost);
  Path* path = make_upper_path(root, as_grouped(rel, target), target, results, startup, total,
                               lappend(pack(work), grouping.having));
  set_workers(path, is_parallel ? planned.workers : 0);
  return path;
}

}  // namespace

List* vars_outside(Node* expression, const List* known) {
  std::pair<const List*, List*> known_and_found(known, NIL);
  find_vars(expression, &known_and_found);
  return known_and_found.second;
}

List* leaves_of(List* expressions) {
  return pull_var_clause(as_node(expressions), PVC_INCLUDE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS |
                                                   PVC_INCLUDE_PLACEHOLDERS);
}

bool are_harmless(const RelOptInfo* rel, const List* expressions) {
  bool all_are = true;
  for (Expr* expression : Each<Expr>(expressions)) {
    if (IsA(expression, Var) || IsA(expression, Const)) continue;
    all_are = false;
    unless_unreadable([&] {
      Matcher matcher(*planned_table(rel).table, rel, NIL);
      const Matcher::Match value = matcher.value(expression);
      all_are = value && matcher.is_harmless(*value);
    });
    if (!all_are) break;
  }
  return all_are;
}

bool can_reduce(PlannerInfo* root, const RelOptInfo* rel) {
  if (has_members(root, rel)) {
    const List* members = members_of(root, rel);
    for (const RelOptInfo* member : Each<RelOptInfo>(members)) {
      if (!can_reduce(root, member)) return false;
    }
    return members != NIL;
  }
  if (!IS_SIMPLE_REL(rel) || rel->fdwroutine == nullptr ||
      rel->fdwroutine->GetForeignRelSize != get_relation_size || rel->fdw_private == nullptr) {
    return false;
  }
  // The planner expands a set-returning group key between the scan and the grouping.
  List* keys = get_sortgrouplist_exprs(root->parse->groupClause, root->processed_tlist);
  if (expression_returns_set(as_node(keys))) return false;
  // A condition without columns would be tested by a node above a plain scan.
  return planned_table(rel).may_push_down &&
         extract_actual_clauses(rel->baserestrictinfo, true) == NIL &&
         !IS_DUMMY_REL(const_cast<RelOptInfo*>(rel)) && !may_be_rechecked(root) &&
         bms_is_empty(rel->lateral_relids) && are_harmless(rel, planned_table(rel).target->exprs);
}

Path* make_grouping_scan(PlannerInfo* root, RelOptInfo* rel, PathTarget* target,
                         const Grouping& grouping) {
  PathTarget* scanned = copy_pathtarget(target);
  scanned->exprs = NIL;
  for (Node* output : Each<Node>(target->exprs)) {
    scanned->exprs = lappend(scanned->exprs, without_placeholder(output));
  }
  Path* path = over_members(root, rel, scanned, [&](RelOptInfo* table, PathTarget* own) {
    return group_one_table(root, table, own, grouping);
  });
  if (path == nullptr || equal(scanned->exprs, target->exprs)) return path;
  return &create_projection_path(root, as_grouped(rel, target), path, target)->path;
}

Node* without_placeholder(Node* expression) {
  const auto* placeholder = AS_NODE(PlaceHolderVar, expression);
  const bool has_aggregate = placeholder != nullptr && IsA(placeholder->phexpr, Aggref);
  return has_aggregate ? as_node(placeholder->phexpr) : expression;
}

ReducedScans grouping_scans(PlannerInfo* root, RelOptInfo* rel, PathTarget* target,
                            bool is_joined) {
  return make_reduced_scans([&](bool is_parallel) {
    return make_grouping_scan(root, rel, target,
                              {.is_parallel = is_parallel, .is_joined = is_joined});
  });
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
  auto* having = static_cast<List*>(llast(path->fdw_private));
  return make_foreignscan(targets, having, 0, work.expressions, pack(plan), scan_targets, NIL,
                          nullptr);
}

}  // namespace cobol_fdw::pg
