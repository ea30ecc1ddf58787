// Planning a scan that returns rows.

#include <cmath>
#include <utility>

#include "cobol_fdw/pg/plan/barriers.hpp"
#include "cobol_fdw/pg/plan/planner.hpp"
#include "cobol_fdw/pg/plan/shapes.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/settings.hpp"
#include "cobol_fdw/pg/table/table_cache.hpp"

namespace cobol_fdw::pg {
namespace {

// Privileges have not been checked yet, so the planner must not tell what is wrong with a copybook.
template <typename Function>
void unless_unreadable(Function function) {
  guard([&] {
    try {
      function();
    } catch (const Error&) {
      return;  // the executor will meet it again
    }
  });
}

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
  planned.conditions = order_conditions(root, rel, planned.plan);
  planned.pushes_all_conditions = pushdown_is_on() && !planned.plan.access.is_behind_barrier;
  double rows = rel->tuples;
  for (Expr* condition : Each<Expr>(planned.conditions)) {
    bool is_pushed = false;
    unless_unreadable([&] {
      is_pushed = planned.pushes_all_conditions && planned.table != nullptr &&
                  match_filter(condition, ColumnFinder(*planned.table, rel));
    });
    planned.pushes_all_conditions = is_pushed;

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

// The columns of the scan's slot, in the order in which they are wanted, which often spares the
// executor a projection. Whole rows and system columns need the table's own row type: NIL.
List* slot_columns(const RelOptInfo* rel, List* targets, const PlannedTable& planned) {
  List* expressions = lappend(lappend(lappend(NIL, targets), planned.outputs), planned.conditions);
  List* columns = NIL;
  Bitmapset* listed = nullptr;
  for (Var* var : Each<Var>(pull_var_clause(as_node(expressions), PVC_RECURSE_PLACEHOLDERS))) {
    if (static_cast<Index>(var->varno) != rel->relid) continue;
    if (var->varattno <= 0) return NIL;
    // add_to_flat_tlist would take time in the square of the columns.
    if (bms_is_member(var->varattno, listed)) continue;
    listed = bms_add_member(listed, var->varattno);
    const auto number = static_cast<AttrNumber>(list_length(columns) + 1);
    auto* copy = static_cast<Expr*>(copyObjectImpl(var));
    columns = lappend(columns, makeTargetEntry(copy, number, nullptr, false));
  }
  return columns;
}

bool has_domain(const BoundTable& table) {
  for (const scan::Column& column : table.table().columns()) {
    if (table.has_domain(column.index)) return true;
  }
  return false;
}

get_relation_info_hook_type next_relation_info_hook = nullptr;

// Nothing but the scan enforces NOT NULL, so a test for NULL has to reach it.
void distrust_not_null(PlannerInfo* root, Oid relation, bool is_parent, RelOptInfo* rel) {
  if (next_relation_info_hook != nullptr) next_relation_info_hook(root, relation, is_parent, rel);
  if (rel->fdwroutine != nullptr && rel->fdwroutine->GetForeignRelSize == get_relation_size) {
    forget_not_null_columns(rel);
  }
}

}  // namespace

void install_planner_hook() {
  next_relation_info_hook = std::exchange(get_relation_info_hook, distrust_not_null);
}

bool is_parallel_safe(PlannerInfo* /*root*/, RelOptInfo* /*rel*/, RangeTblEntry* entry) {
  for (const DefElem* option : Each<DefElem>(GetForeignTable(entry->relid)->options)) {
    if (strcmp(option->defname, "program") == 0) return false;
  }
  return true;
}

void get_relation_size(PlannerInfo* root, RelOptInfo* rel, Oid relation) {
  auto* planned = new (palloc(sizeof(PlannedTable))) PlannedTable;
  rel->fdw_private = planned;
  planned->outputs = list_copy(rel->reltarget->exprs);
  planned->plan.output_attributes = attributes_in(as_node(planned->outputs), rel);

  InputEstimate input;
  bool suits_workers = false;
  unless_unreadable([&] {
    const BoundTable* table =
        make_owned<std::shared_ptr<const BoundTable>>(CurrentMemoryContext, current_table(relation))
            ->get();
    input = estimate_input(*table);
    planned->table = table;
    suits_workers = rel->consider_parallel && !has_domain(*table);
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

void set_workers(Path* path, int workers) {
  path->parallel_aware = path->parallel_safe = workers > 0;
  path->parallel_workers = workers;
}

void get_paths(PlannerInfo* root, RelOptInfo* rel, Oid /*relation*/) {
  const auto* planned = static_cast<const PlannedTable*>(rel->fdw_private);
  const QualCost target_cost = rel->reltarget->cost;
  const Cost startup = planned->startup_cost + target_cost.startup;
  const Cost run = planned->run_cost + rel->rows * (cpu_tuple_cost + target_cost.per_tuple);

  Path* serial = make_scan_path(root, rel, rel->rows, startup, startup + run);
  set_workers(serial, 0);
  add_path(rel, serial);

  if (planned->workers == 0) return;
  const double divisor = planned->parallel_divisor;
  Path* partial = make_scan_path(root, rel, clamp_row_est(rel->rows / divisor), startup,
                                 startup + run / divisor);
  set_workers(partial, planned->workers);
  add_partial_path(rel, partial);
}

// The scan runs the table's conditions itself, so that it decodes a column only in the rows that
// reach it. Only the join clauses of a lateral reference are left to the executor.
ForeignScan* get_plan(PlannerInfo* root, RelOptInfo* rel, Oid /*relation*/, ForeignPath* path,
                      List* targets, List* clauses, Plan* outer_plan) {
  if (IS_UPPER_REL(rel)) return make_aggregate_plan(root, path, targets);
  const auto* planned = static_cast<const PlannedTable*>(rel->fdw_private);
  List* join_clauses = list_difference_ptr(clauses, rel->baserestrictinfo);
  return make_foreignscan(targets, extract_actual_clauses(join_clauses, false), rel->relid,
                          planned->conditions, pack(planned->plan),
                          slot_columns(rel, targets, *planned), NIL, outer_plan);
}

}  // namespace cobol_fdw::pg
