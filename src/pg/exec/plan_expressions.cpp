#include "cobol_fdw/pg/exec/plan_expressions.hpp"

#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/values/constants.hpp"
#include "cobol_fdw/query/copying.hpp"

namespace cobol_fdw::pg {
namespace {

const ForeignScan* plan_of(const ForeignScanState* node) {
  return castNode(ForeignScan, node->ss.ps.plan);
}

// Server-style. In a finished plan, a Var stands for an entry of the scan's target list, which may
// be a whole group key.
Node* expand_references(Node* node, List* scan_targets) {
  if (node == nullptr) return nullptr;
  const auto* var = AS_NODE(Var, node);
  if (var == nullptr || var->varno != INDEX_VAR) {
    return mutate_children(node, expand_references, scan_targets);
  }
  return as_node(copyObjectImpl(list_nth_node(TargetEntry, scan_targets, var->varattno - 1)->expr));
}

bool is_ready(const Expr* operand, const EState* statement) {
  if (const auto* cast = AS_NODE(RelabelType, operand)) return is_ready(cast->arg, statement);
  if (const auto* parameter = AS_NODE(Param, operand)) {
    return parameter->paramkind == PARAM_EXTERN ||
           statement->es_param_exec_vals[parameter->paramid].execPlan == nullptr;
  }
  if (const auto* array = AS_NODE(ArrayExpr, operand)) {
    for (const Expr* element : Each<Expr>(array->elements)) {
      if (!is_ready(element, statement)) return false;
    }
    return true;
  }
  return IsA(operand, Const);
}

}  // namespace

PlanExpressions::PlanExpressions(ForeignScanState* node, const BoundTable& table)
    : node_(node), table_(table), states_(list_length(plan_of(node)->fdw_exprs)) {}

Expr* PlanExpressions::expression_at(int index) const {
  return pg::expression_at(plan_of(node_)->fdw_exprs, index);
}

Node* PlanExpressions::in_table_terms(Expr* expression) const {
  return call_server(
      [&] { return expand_references(as_node(expression), plan_of(node_)->fdw_scan_tlist); });
}

std::vector<size_t> PlanExpressions::columns_in(Expr* expression) const {
  Node* expanded = in_table_terms(expression);
  const List* vars = call_server(
      [&] { return pull_var_clause(expanded, PVC_RECURSE_PLACEHOLDERS | PVC_RECURSE_AGGREGATES); });
  std::vector<AttrNumber> numbers;
  for (const Var* var : Each<Var>(vars)) numbers.push_back(var->varattno);
  return table_.columns_of(numbers);
}

ExprState* PlanExpressions::state_at(int index) {
  if (states_[index] == nullptr) states_[index] = prepare(expression_at(index));
  return states_[index];
}

ExprState* PlanExpressions::prepare(Expr* expression) {
  const MemoryScope scope(node_->ss.ps.state->es_query_cxt);
  if (context_ == nullptr) make_row();
  auto* expanded = as_expression(in_table_terms(expression));
  return call_server([&] { return ExecInitExpr(expanded, &node_->ss.ps); });
}

void PlanExpressions::make_row() {
  const OpenRelation relation(table_.relation());
  call_server([&] {
    EState* statement = node_->ss.ps.state;
    context_ = CreateExprContext(statement);
    TupleDesc descriptor = CreateTupleDescCopy(RelationGetDescr(relation.get()));
    context_->ecxt_scantuple =
        ExecStoreAllNullTuple(ExecInitExtraTupleSlot(statement, descriptor, &TTSOpsVirtual));
  });
}

void PlanExpressions::set_column(size_t column, NullableDatum value) {
  const int position = table_.attribute(column).number - 1;
  context_->ecxt_scantuple->tts_values[position] = value.value;
  context_->ecxt_scantuple->tts_isnull[position] = value.isnull;
}

NullableDatum PlanExpressions::evaluate(ExprState* state) {
  NullableDatum result{};
  result.value = ExecEvalExprSwitchContext(state, context_, &result.isnull);
  return result;
}

bool PlanExpressions::holds(ExprState* condition) {
  const NullableDatum result = evaluate(condition);
  return !result.isnull && DatumGetBool(result.value);
}

void PlanExpressions::for_each_row(const std::vector<size_t>& columns,
                                   std::span<const uint32_t> rows,
                                   const std::function<void(uint32_t)>& function) {
  if (makers_.size() < columns.size()) makers_.resize(columns.size());
  std::vector<DatumColumn> datums;
  datums.reserve(columns.size());
  for (const size_t column : columns) {
    datums.push_back(
        makers_[datums.size()].make(scan_->column(column).values(), table_.column(column).type));
  }
  const MemoryScope scope(context_->ecxt_per_tuple_memory);
  call_server([&] {
    for (const uint32_t row : rows) {
      CHECK_FOR_INTERRUPTS();
      for (size_t i = 0; i < columns.size(); ++i) set_column(columns[i], datums[i][row]);
      function(row);
      finish_row();
    }
  });
}

bool PlanExpressions::is_at_hand(const query::Expression& operand) {
  return is_ready(expression_at(operand.index), node_->ss.ps.state);
}

std::vector<query::Constant> PlanExpressions::evaluate(const query::Expression& operand,
                                                       const query::ExpressionType& type) {
  ExprState* state = state_at(operand.index);
  const MemoryScope scope(context_->ecxt_per_tuple_memory);
  const NullableDatum value = call_server([&] { return evaluate(state); });
  std::vector<query::Constant> constants =
      constants_in(value, call_server([&] { return exprType(as_node(state->expr)); }), type);
  finish_row();
  return constants;
}

void PlanExpressions::call(const query::Expression& call, std::span<const uint32_t> rows,
                           query::CallResults& out) {
  ExprState* state = state_at(call.index);
  const Oid type = call_server([&] { return exprType(as_node(state->expr)); });
  size_t index = query::append_values(out.values, rows.size());
  out.display_scales.resize(out.values.count);
  out.is_unfit.resize(out.values.count);
  for_each_row(call.columns(), rows,
               [&](uint32_t) { set_call_result(evaluate(state), type, call.type, index++, out); });
}

query::Collation PlanExpressions::collation(uint32_t id) {
  if (!OidIsValid(id) || call_server([&] { return orders_by_bytes(id); })) return {};
  return [id](std::string_view a, std::string_view b) {
    return call_server([&] {
      return varstr_cmp(a.data(), static_cast<int>(a.size()), b.data(), static_cast<int>(b.size()),
                        id);
    });
  };
}

std::function<bool(std::string_view)> PlanExpressions::like(std::string_view pattern,
                                                            uint32_t collation) {
  // Each text follows the room for its header, as a decoded one does.
  std::vector<char> stored(VARHDRSZ + pattern.size());
  SET_VARSIZE(stored.data(), stored.size());
  std::ranges::copy(pattern, stored.begin() + VARHDRSZ);
  return [stored, collation](std::string_view value) {
    char* subject = const_cast<char*>(value.data()) - VARHDRSZ;
    SET_VARSIZE(subject, VARHDRSZ + value.size());
    return call_server([&] {
      return DatumGetBool(DirectFunctionCall2Coll(textlike, collation, PointerGetDatum(subject),
                                                  PointerGetDatum(stored.data())));
    });
  };
}

}  // namespace cobol_fdw::pg
