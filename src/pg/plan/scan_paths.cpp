// Planning a scan that returns rows.

#include <cmath>
#include <utility>

#include "cobol_fdw/pg/plan/barriers.hpp"
#include "cobol_fdw/pg/plan/join_keys.hpp"
#include "cobol_fdw/pg/plan/pushed_paths.hpp"
#include "cobol_fdw/pg/plan/read_calls.hpp"
#include "cobol_fdw/pg/plan/row_use.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/settings.hpp"
#include "cobol_fdw/storage/storage.hpp"

namespace cobol_fdw::pg {
namespace {

List* attributes_in(Node* expression, const RelOptInfo* rel) {
  Bitmapset* members = nullptr;
  pull_varattnos(expression, rel->relid, &members);
  List* numbers = NIL;
  for (int member = -1; (member = bms_next_member(members, member)) >= 0;) {
    numbers = lappend_int(numbers, member + FirstLowInvalidHeapAttributeNumber);
  }
  return numbers;
}

double column_count(const List* attributes, const RelOptInfo* rel) {
  return list_member_int(attributes, InvalidAttrNumber) ? rel->max_attr : list_length(attributes);
}

void add_conditions(PlannerInfo* root, RelOptInfo* rel, PlannedTable& planned) {
  if (planned.table != nullptr) restrict_joined_files(root, rel, *planned.table);
  planned.conditions = order_conditions(root, rel, planned.plan);
  planned.may_push_down =
      pushdown_is_on() && !planned.plan.access.is_behind_barrier && planned.table != nullptr;
  if (planned.may_push_down && !planned.has_domain) {
    planned.join_conditions = join_key_conditions(root, rel, *planned.table);
  }
  const bool wants_distinct = may_drop_repeats(root, rel);
  size_t pushed_count = 0;
  planned.row_work = {planned.conditions, NIL};
  unless_unreadable([&] {
    if (!planned.may_push_down) return;
    Matcher matcher(*planned.table, rel, planned.conditions);
    Pushdown pushdown;
    pushdown.filters = match_filters(matcher, planned.conditions, false);
    pushed_count = pushdown.filters.size();
    if (std::cmp_equal(pushed_count, list_length(planned.conditions))) {
      pushdown.join_filters = match_join_filters(matcher, planned.join_conditions);
      if (wants_distinct)
        pushdown.distinct_columns = match_distinct_columns(matcher, planned.target);
    }
    planned.drops_repeats = !pushdown.distinct_columns.empty();
    planned.row_work = {matcher.expressions(), pack_pushdown(pushdown)};
  });

  double rows = rel->tuples;
  size_t index = 0;
  for (Expr* condition : Each<Expr>(planned.conditions)) {
    const bool is_pushed = index++ < pushed_count;
    QualCost cost;
    cost_qual_eval_node(&cost, as_node(condition), root);
    planned.startup_cost += cost.startup;
    planned.run_cost +=
        rows * (column_count(attributes_in(as_node(condition), rel), rel) * decode_cost() +
                (is_pushed ? batch_operation_cost() : cost.per_tuple + cpu_operator_cost));
    rows *= clause_selectivity(root, as_node(condition), static_cast<int>(rel->relid), JOIN_INNER,
                               nullptr);
  }
}

// Only the processes of a parallel-aware scan share the leader's list of files, so a table that is
// too small or cannot be divided still gets such a scan, which one process then does.
void plan_workers(RelOptInfo* rel, const InputEstimate& input, PlannedTable& planned) {
  // An Append spreads its workers over its members, whether or not each can be divided.
  const double divisions = IS_OTHER_REL(rel) ? max_parallel_workers_per_gather : input.divisions;
  const auto most = static_cast<int>(std::min<double>(max_parallel_workers_per_gather, divisions));
  const int useful =
      divisions > 1 || IS_OTHER_REL(rel) ? compute_parallel_worker(rel, rel->pages, -1, most) : 0;
  planned.workers = std::max(useful, 1);
  if (useful == 0) return;
  planned.parallel_divisor =
      useful + (parallel_leader_participation ? std::max(1 - 0.3 * useful, 0.0) : 0);
}

// A plain file's size gives the rows exactly. Otherwise ANALYZE knows best how many a page holds.
double estimate_rows(const RelOptInfo* rel, const InputEstimate& input) {
  if (input.is_exact || rel->tuples < 0 || rel->pages == 0) return std::round(input.rows);
  return std::round(rel->tuples * input.pages() / rel->pages);
}

// Of the rows that one process finds. Without statistics they may all differ, and a plan that was
// made for a few would then be much too slow.
double rows_returned(PlannerInfo* root, const PlannedTable& planned, double rows) {
  if (!planned.drops_repeats) return clamp_row_est(rows);
  EstimationInfo estimation{};
  const double distinct =
      estimate_num_groups(root, planned.target->exprs, rows, nullptr, &estimation);
  return clamp_row_est((estimation.flags & SELFLAG_USED_DEFAULT) != 0 ? rows : distinct);
}

// The columns of the scan's slot, in the order in which they are wanted, which often spares the
// executor a projection. Whole rows and system columns need the table's own row type: NIL.
List* slot_columns(const RelOptInfo* rel, List* targets, const PlannedTable& planned) {
  List* expressions =
      lappend(lappend(lappend(NIL, targets), planned.target->exprs), planned.conditions);
  List* columns = NIL;
  Bitmapset* listed = nullptr;
  for (Var* var : Each<Var>(pull_var_clause(as_node(expressions), PVC_RECURSE_PLACEHOLDERS))) {
    if (static_cast<Index>(var->varno) != rel->relid) continue;
    if (var->varattno <= 0) return NIL;
    // add_to_flat_tlist would take time in the square of the columns.
    if (bms_is_member(var->varattno, listed)) continue;
    listed = bms_add_member(listed, var->varattno);
    const auto number = static_cast<AttrNumber>(list_length(columns) + 1);
    auto* copy = as_expression(copyObjectImpl(var));
    columns = lappend(columns, makeTargetEntry(copy, number, nullptr, false));
  }
  return columns;
}

bool has_domain(const BoundTable& table) {
  for (const table::Column& column : table.table().columns()) {
    if (table.has_domain(column.index)) return true;
  }
  return false;
}

}  // namespace

bool can_use_workers(PlannerInfo* root, RelOptInfo* /*rel*/, RangeTblEntry* entry) {
  if (Expr* filename = filename_argument(entry)) return is_parallel_safe(root, as_node(filename));
  const List* options = GetForeignTable(entry->relid)->options;
  return guard([&] {
    return storage::storage_for(named_inputs(settings_of(options)))->abilities().serves_workers;
  });
}

void get_relation_size(PlannerInfo* root, RelOptInfo* rel, Oid relation) {
  auto* planned = new (palloc(sizeof(PlannedTable))) PlannedTable;
  rel->fdw_private = planned;
  planned->target = copy_pathtarget(rel->reltarget);
  planned->plan.output_attributes = attributes_in(as_node(planned->target->exprs), rel);
  planned->plan.filename = filename_argument(planner_rt_fetch(rel->relid, root));

  InputEstimate input;
  bool suits_workers = false;
  unless_unreadable([&] {
    const auto filename = estimate_filename(root, planned->plan.filename, relation).name;
    const BoundTable* table = make_owned<std::shared_ptr<const BoundTable>>(
                                  CurrentMemoryContext, table_to_plan(root, rel, filename))
                                  ->get();
    input = estimate_input(*table);
    planned->table = table;
    planned->has_domain = has_domain(*table);
    suits_workers = rel->consider_parallel && !planned->has_domain;
  });

  rel->tuples = estimate_rows(rel, input);
  rel->pages = input.pages();
  rel->rows = clamp_row_est(
      rel->tuples * clauselist_selectivity(root, rel->baserestrictinfo, 0, JOIN_INNER, nullptr));
  planned->run_cost = input.read_cost + rel->rows *
                                            column_count(planned->plan.output_attributes, rel) *
                                            decode_cost();
  add_conditions(root, rel, *planned);

  if (suits_workers && bms_is_empty(rel->lateral_relids)) plan_workers(rel, input, *planned);
}

List* pack(const PushedWork& work) {
  return lappend(lappend(NIL, work.expressions), work.pushdown);
}

PushedWork unpack_work(const List* fdw_private) {
  return {static_cast<List*>(linitial(fdw_private)), static_cast<List*>(lsecond(fdw_private))};
}

void set_workers(Path* path, int workers) {
  path->parallel_aware = path->parallel_safe = workers > 0;
  path->parallel_workers = workers;
}

void get_paths(PlannerInfo* root, RelOptInfo* rel, Oid /*relation*/) {
  const PlannedTable& planned = planned_table(rel);
  const QualCost target_cost = rel->reltarget->cost;
  const Cost startup = planned.startup_cost + target_cost.startup;
  const auto scan = [&](int workers, double divisor) {
    const double rows = rows_returned(root, planned, rel->rows / divisor);
    const Cost run = planned.run_cost / divisor + rows * (cpu_tuple_cost + target_cost.per_tuple);
    Path* path =
        make_scan_path(root, rel, nullptr, rows, startup, startup + run, pack(planned.row_work));
    set_workers(path, workers);
    return path;
  };
  add_path(rel, scan(0, 1));
  if (planned.workers > 0) add_partial_path(rel, scan(planned.workers, planned.parallel_divisor));
}

// The scan runs the table's conditions itself, so that it decodes a column only in the rows that
// reach it. Only the join clauses of a lateral reference are left to the executor.
ForeignScan* get_plan(PlannerInfo* root, RelOptInfo* rel, Oid /*relation*/, ForeignPath* path,
                      List* targets, List* clauses, Plan* outer_plan) {
  if (IS_UPPER_REL(rel)) return make_grouping_plan(root, path, targets);
  const auto* planned = static_cast<const PlannedTable*>(rel->fdw_private);
  const PushedWork work = unpack_work(path->fdw_private);
  ScanPlan plan = planned->plan;
  plan.pushdown = work.pushdown;
  List* join_clauses = list_difference_ptr(clauses, rel->baserestrictinfo);
  return make_foreignscan(targets, extract_actual_clauses(join_clauses, false), rel->relid,
                          work.expressions, pack(plan), slot_columns(rel, targets, *planned), NIL,
                          outer_plan);
}

}  // namespace cobol_fdw::pg
