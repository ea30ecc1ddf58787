// The conditions that can be tested on a batch.

#include "cobol_fdw/pg/plan/shapes.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/lists.hpp"

namespace cobol_fdw::pg {
namespace {

using Kind = FilterShape::Kind;
using Comparison = copybook::Relation;

FilterShape negated(FilterShape shape) {
  return {.kind = Kind::Not, .parts = {std::move(shape)}};
}

// These casts change no value.
Expr* without_widening(Expr* expression) {
  while (const auto* call = AS_NODE(FuncExpr, expression)) {
    constexpr Oid kWidenings[] = {F_INT4_INT2,    F_INT8_INT2,    F_INT8_INT4,    F_NUMERIC_INT2,
                                  F_NUMERIC_INT4, F_NUMERIC_INT8, F_FLOAT8_FLOAT4};
    if (std::count(std::begin(kWidenings), std::end(kWidenings), call->funcid) == 0) break;
    expression = static_cast<Expr*>(linitial(call->args));
  }
  return expression;
}

bool is_same_for_every_row(Expr* expression) {
  return call_server([node = as_node(expression)] {
    return !contain_var_clause(node) && !contain_volatile_functions(node) &&
           !contain_subplans(node);
  });
}

std::optional<Comparison> comparison_named(std::string_view name) {
  // In the order of the enumerators.
  constexpr std::string_view kNames[] = {"=", "<>", "<", "<=", ">", ">="};
  const auto* found = std::find(std::begin(kNames), std::end(kNames), name);
  if (found == std::end(kNames)) return std::nullopt;
  return static_cast<Comparison>(found - kNames);
}

// A built-in operator between a column on its left and an operand of the same family.
std::optional<FilterShape> match_operator(Oid operation, Expr* left, Expr* right, Oid collation,
                                          const ColumnFinder& finder) {
  if (!OidIsValid(operation) || operation >= FirstGenbkiObjectId) return std::nullopt;
  const std::optional<size_t> column = finder.comparable_column(without_widening(left));
  if (!column || !is_same_for_every_row(right)) return std::nullopt;

  Oid left_type = InvalidOid;
  Oid right_type = InvalidOid;
  const std::string_view name = call_server([&] {
    op_input_types(operation, &left_type, &right_type);
    return get_opname(operation);
  });
  const Family family = family_of(finder.table().value_type(*column).base);
  if (family_of(left_type) != family || family_of(right_type) != family ||
      (family == Family::Text && !is_deterministic(collation))) {
    return std::nullopt;
  }

  FilterShape shape{.column = *column, .operand = right, .collation = collation};
  if (const std::optional<Comparison> comparison = comparison_named(name)) {
    shape.relation = *comparison;
    return shape;
  }
  shape.kind = Kind::Like;
  if (name == "~~") return shape;
  if (name == "!~~") return negated(std::move(shape));
  return std::nullopt;
}

std::optional<FilterShape> match_comparison(const OpExpr* call, const ColumnFinder& finder) {
  if (list_length(call->args) != 2) return std::nullopt;
  auto* left = static_cast<Expr*>(linitial(call->args));
  auto* right = static_cast<Expr*>(lsecond(call->args));
  if (auto shape = match_operator(call->opno, left, right, call->inputcollid, finder)) return shape;
  const Oid commuted = call_server([&] { return get_commutator(call->opno); });
  return call->opno < FirstGenbkiObjectId
             ? match_operator(commuted, right, left, call->inputcollid, finder)
             : std::nullopt;
}

// IN is = ANY, and NOT IN is <> ALL.
std::optional<FilterShape> match_list(const ScalarArrayOpExpr* call, const ColumnFinder& finder) {
  std::optional<FilterShape> shape =
      match_operator(call->opno, static_cast<Expr*>(linitial(call->args)),
                     static_cast<Expr*>(lsecond(call->args)), call->inputcollid, finder);
  const Comparison needed = call->useOr ? Comparison::Equal : Comparison::NotEqual;
  if (!shape || shape->kind != Kind::Compare || shape->relation != needed) return std::nullopt;
  shape->kind = Kind::In;
  return call->useOr ? std::move(*shape) : negated(std::move(*shape));
}

std::optional<FilterShape> match_null_test(const NullTest* test, const ColumnFinder& finder) {
  const std::optional<size_t> column = finder.plain_column(test->arg);
  if (!column || test->argisrow) return std::nullopt;
  FilterShape shape{Kind::IsNull, *column};
  return test->nulltesttype == IS_NULL ? shape : negated(shape);
}

std::optional<FilterShape> match_junction(const BoolExpr* junction, const ColumnFinder& finder) {
  call_server(check_stack_depth);
  FilterShape shape{junction->boolop == AND_EXPR  ? Kind::And
                    : junction->boolop == OR_EXPR ? Kind::Or
                                                  : Kind::Not};
  for (Expr* argument : Each<Expr>(junction->args)) {
    std::optional<FilterShape> part = match_filter(argument, finder);
    if (!part) return std::nullopt;
    shape.parts.push_back(std::move(*part));
  }
  return shape;
}

}  // namespace

std::optional<FilterShape> match_filter(Expr* condition, const ColumnFinder& finder) {
  if (const auto* call = AS_NODE(OpExpr, condition)) return match_comparison(call, finder);
  if (const auto* call = AS_NODE(ScalarArrayOpExpr, condition)) return match_list(call, finder);
  if (const auto* test = AS_NODE(NullTest, condition)) return match_null_test(test, finder);
  if (const auto* junction = AS_NODE(BoolExpr, condition)) return match_junction(junction, finder);
  const std::optional<size_t> column = finder.comparable_column(condition);
  if (!column) return std::nullopt;
  return FilterShape{Kind::IsTrue, *column};
}

}  // namespace cobol_fdw::pg
