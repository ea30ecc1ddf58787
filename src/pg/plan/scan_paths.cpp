// Planning a scan that returns rows.

#include <cmath>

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

Access access_to(PlannerInfo* root, const RelOptInfo* rel, Oid relation) {
  Access access{relation, relation};
  for (Index index = rel->relid; root->append_rel_array && root->append_rel_array[index];) {
    const AppendRelInfo* link = root->append_rel_array[index];
    if (OidIsValid(link->parent_reloid)) access.named_relation = link->parent_reloid;
    index = link->parent_relid;
  }
  // Which subquery this is cannot be told, so any barrier above counts.
  for (const PlannerInfo* outer = root->parent_root; outer != nullptr; outer = outer->parent_root) {
    for (const RangeTblEntry* entry : Each<RangeTblEntry>(outer->parse->rtable)) {
      access.is_behind_barrier |= entry->rtekind == RTE_SUBQUERY && entry->security_barrier;
    }
  }
  return access;
}

// PostgreSQL's order: by security level, then by cost. It would let a cheap leakproof condition go
// first, but here no condition is leakproof, since reading its columns can fail.
List* ordered_clauses(PlannerInfo* root, const RelOptInfo* rel) {
  List* ordered = NIL;
  const auto rank = [&](RestrictInfo* clause) {
    QualCost cost;
    cost_qual_eval_node(&cost, as_node(clause), root);
    return std::pair(clause->security_level, cost.per_tuple);
  };
  for (RestrictInfo* clause : Each<RestrictInfo>(rel->baserestrictinfo)) {
    if (clause->pseudoconstant) continue;
    int at = list_length(ordered);
    while (at > 0 && rank(clause) < rank(list_nth_node(RestrictInfo, ordered, at - 1))) --at;
    ordered = list_insert_nth(ordered, at, clause);
  }
  return ordered;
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
  planned.pushes_all_conditions = pushdown_is_on() && !planned.plan.access.is_behind_barrier;
  double rows = rel->tuples;
  for (RestrictInfo* clause : Each<RestrictInfo>(ordered_clauses(root, rel))) {
    if (restriction_is_securely_promotable(clause, rel)) {
      planned.plan.early_conditions =
          lappend_int(planned.plan.early_conditions, list_length(planned.conditions));
    }
    planned.conditions = lappend(planned.conditions, clause->clause);

    bool is_pushed = false;
    unless_unreadable([&] {
      is_pushed = planned.pushes_all_conditions && planned.table != nullptr &&
                  match_filter(clause->clause, ColumnFinder(*planned.table));
    });
    planned.pushes_all_conditions = is_pushed;

    QualCost cost;
    cost_qual_eval_node(&cost, as_node(clause), root);
    planned.startup_cost += cost.startup;
    planned.run_cost +=
        rows * (column_count(attributes_in(as_node(clause->clause), rel), rel) * decode_cost() +
                (is_pushed ? batch_operation_cost() : cost.per_tuple + cpu_operator_cost));
    rows *= clause_selectivity(root, as_node(clause), 0, JOIN_INNER, nullptr);
  }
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

}  // namespace

bool is_parallel_safe(PlannerInfo* /*root*/, RelOptInfo* /*rel*/, RangeTblEntry* entry) {
  for (const DefElem* option : Each<DefElem>(GetForeignTable(entry->relid)->options)) {
    if (strcmp(option->defname, "program") == 0) return false;
  }
  return true;
}

void get_relation_size(PlannerInfo* root, RelOptInfo* rel, Oid relation) {
  auto* planned = new (palloc(sizeof(PlannedTable))) PlannedTable;
  rel->fdw_private = planned;
  planned->plan.access = access_to(root, rel, relation);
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
    planned->is_repeatable = suits_workers && !table->table().may_tolerate_faults();
  });

  rel->tuples = estimate_rows(rel, input);
  rel->pages = input.pages();
  rel->rows = clamp_row_est(
      rel->tuples * clauselist_selectivity(root, rel->baserestrictinfo, 0, JOIN_INNER, nullptr));
  planned->run_cost = input.read_cost + rel->rows *
                                            column_count(planned->plan.output_attributes, rel) *
                                            decode_cost();
  add_conditions(root, rel, *planned);

  if (suits_workers && input.divisions > 1 && bms_is_empty(rel->lateral_relids)) {
    const double most = std::min<double>(max_parallel_workers_per_gather, input.divisions);
    planned->workers = compute_parallel_worker(rel, rel->pages, -1, static_cast<int>(most));
  }
}

double parallel_divisor(int workers) {
  return workers + (parallel_leader_participation ? std::max(1 - 0.3 * workers, 0.0) : 0);
}

void make_partial(Path* path, int workers) {
  path->parallel_aware = true;
  path->parallel_safe = true;
  path->parallel_workers = workers;
}

void get_paths(PlannerInfo* root, RelOptInfo* rel, Oid /*relation*/) {
  const auto* planned = static_cast<const PlannedTable*>(rel->fdw_private);
  const QualCost target_cost = rel->reltarget->cost;
  const Cost startup = planned->startup_cost + target_cost.startup;
  const Cost run = planned->run_cost + rel->rows * (cpu_tuple_cost + target_cost.per_tuple);

  Path* serial = make_scan_path(root, rel, rel->rows, startup, startup + run);
  serial->parallel_safe = planned->is_repeatable;
  add_path(rel, serial);

  if (planned->workers == 0) return;
  const double divisor = parallel_divisor(planned->workers);
  Path* partial = make_scan_path(root, rel, clamp_row_est(rel->rows / divisor), startup,
                                 startup + run / divisor);
  make_partial(partial, planned->workers);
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
