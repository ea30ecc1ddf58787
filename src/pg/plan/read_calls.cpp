#include "cobol_fdw/pg/plan/read_calls.hpp"

#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/table/catalog.hpp"
#include "cobol_fdw/pg/table/privileges.hpp"

namespace cobol_fdw::pg {
namespace {

// Everything from here to replace_calls is server-style.
bool depends_on_rows(Node* node, void* context) {
  if (node == nullptr) return false;
  if (const auto* parameter = AS_NODE(Param, node)) return parameter->paramkind != PARAM_EXTERN;
  return IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, SubLink) || IsA(node, Aggref) ||
         IsA(node, GroupingFunc) || walk_children(node, depends_on_rows, context);
}

// The entry's call of a function, if that is all that it has and its arguments hold still.
FuncExpr* lone_call(const RangeTblEntry* entry, Oid function) {
  if (entry->rtekind != RTE_FUNCTION || entry->lateral || entry->funcordinality ||
      list_length(entry->functions) != 1) {
    return nullptr;
  }
  auto* call = AS_NODE(FuncExpr, linitial_node(RangeTblFunction, entry->functions)->funcexpr);
  if (call == nullptr || call->funcid != function) return nullptr;
  Node* arguments = as_node(call->args);
  return depends_on_rows(arguments, nullptr) || contain_volatile_functions(arguments) ? nullptr
                                                                                      : call;
}

// The planner trusts a table's constraints, which say nothing of another file. A scan of a slice
// would lose the slice's number, which the function keeps.
bool describes_any_file(Relation relation) {
  const TupleConstr* constraints = RelationGetDescr(relation)->constr;
  if (relation->rd_rel->relispartition || (constraints != nullptr && constraints->num_check > 0)) {
    return false;
  }
  for (const DefElem* option :
       Each<DefElem>(GetForeignTable(RelationGetRelid(relation))->options)) {
    if (strcmp(option->defname, "slice") == 0) return false;
  }
  return true;
}

// A view or a prepared statement may be older than the table's present columns.
bool has_expected_columns(Query* query, int index, TupleDesc descriptor) {
  const RangeTblEntry* entry = rt_fetch(index, query->rtable);
  if (list_length(entry->eref->colnames) != descriptor->natts) return false;
  for (Node* node : Each<Node>(pull_vars_of_level(as_node(query), 0))) {
    const auto* var = AS_NODE(Var, node);
    if (var == nullptr || static_cast<int>(var->varno) != index || var->varattno <= 0) continue;
    const auto* column = TupleDescAttr(descriptor, var->varattno - 1);
    if (column->attisdropped || column->atttypid != var->vartype ||
        column->atttypmod != var->vartypmod) {
      return false;
    }
  }
  return true;
}

// An entry for the table that can take the place of the function's, or null.
RangeTblEntry* table_entry_for(PlannerInfo* root, int index, const FuncExpr* call) {
  const Oid table = get_typ_typrelid(call->funcresulttype);
  if (!OidIsValid(table) || !guard([&] { return is_cobol_table(table); })) return nullptr;
  Relation relation = table_open(table, AccessShareLock);
  const bool suits = describes_any_file(relation) &&
                     has_expected_columns(root->parse, index, RelationGetDescr(relation));
  table_close(relation, NoLock);
  if (!suits) return nullptr;

  // The arguments may have been written by name, in either order.
  HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(call->funcid));
  List* arguments = expand_function_arguments(call->args, false, call->funcresulttype, function);
  ReleaseSysCache(function);

  const RangeTblEntry* old = planner_rt_fetch(index, root);
  RangeTblEntry* entry = makeNode(RangeTblEntry);
  entry->rtekind = RTE_RELATION;
  entry->relid = table;
  entry->relkind = RELKIND_FOREIGN_TABLE;
  entry->rellockmode = AccessShareLock;
  entry->alias = old->alias;
  entry->eref = old->eref;
  entry->inFromCl = old->inFromCl;
  // The planner copies this list with a table's entry, but has no use for it there.
  entry->functions = lappend(NIL, eval_const_expressions(root, as_node(lsecond(arguments))));
  require_select(root->parse, entry);
  return entry;
}

// The planner simplifies the calls in FROM before it looks at any relation. It goes on with the
// entry that it had in hand, which is by then no longer in the query.
void replace_calls(PlannerInfo* root, Oid function) {
  if (!may_execute(function, GetUserId())) return;
  List* entries = root->parse->rtable;
  for (int index = 1; index <= list_length(entries); ++index) {
    const FuncExpr* call = lone_call(rt_fetch(index, entries), function);
    RangeTblEntry* entry = call != nullptr ? table_entry_for(root, index, call) : nullptr;
    if (entry == nullptr) continue;
    lfirst(list_nth_cell(entries, index - 1)) = entry;
    // The plan no longer has the call, so it must be made again if EXECUTE may have been lost.
    record_plan_function_dependency(root, function);
    root->glob->dependsOnRole = true;
  }
}

// This is called from C++.
GivenFile checked_file(NullableDatum name, Oid relation) {
  check_may_select(relation);
  if (name.isnull) return {"", true};
  std::string path = to_utf8(call_server([&] { return TextDatumGetCString(name.value); }));
  check_may_read_file(path, relation);
  return {std::move(path)};
}

}  // namespace

Expr* filename_argument(const RangeTblEntry* entry) {
  return entry->functions != NIL ? as_expression(linitial(entry->functions)) : nullptr;
}

GivenFile estimate_filename(PlannerInfo* root, Expr* argument, Oid relation) {
  if (argument == nullptr) return {};
  const NullableDatum name = call_server([&] {
    Node* estimate = estimate_expression_value(root, as_node(argument));
    const auto* constant = AS_NODE(Const, estimate);
    return constant != nullptr ? NullableDatum{constant->constvalue, constant->constisnull}
                               : NullableDatum{0, true};
  });
  return checked_file(name, relation);
}

GivenFile evaluate_filename(PlanState* node, Expr* argument, Oid relation) {
  if (argument == nullptr) return {};
  // EXPLAIN of a generic plan has no values for the parameters.
  const bool is_known = IsA(argument, Const) || node->state->es_param_list_info != nullptr ||
                        (node->state->es_top_eflags & EXEC_FLAG_EXPLAIN_ONLY) == 0;
  NullableDatum name{0, true};
  call_server([&] {
    if (!is_known) return;
    name.value =
        ExecEvalExprSwitchContext(ExecInitExpr(argument, node), node->ps_ExprContext, &name.isnull);
  });
  return checked_file(name, relation);
}

}  // namespace cobol_fdw::pg

using namespace cobol_fdw::pg;

// The planner loads the library for this function, where a hook would miss a session's first query.
SQL_FUNCTION(cobol_fdw_plan_read) {
  const auto* request = AS_NODE(SupportRequestSimplify, PG_GETARG_POINTER(0));
  // Once the planner has made its relations, it is too late to change them.
  if (request != nullptr && request->root != nullptr && request->root->parse != nullptr &&
      request->root->simple_rel_array == nullptr) {
    replace_calls(request->root, request->fcall->funcid);
  }
  PG_RETURN_POINTER(nullptr);
}
