#pragma once

#include <optional>

#include "cobol_fdw/pg/table/bound_table.hpp"
#include "cobol_fdw/query/expression.hpp"

// All of this is called from C++.
namespace cobol_fdw::pg {

// Turns the planner's expressions into those that a scan evaluates. Their columns are attribute
// numbers, and their operands and calls are added to a list for the plan's fdw_exprs.
class Matcher {
 public:
  using Match = std::optional<query::Expression>;

  // `expressions` is the start of that list, and is not changed.
  Matcher(const BoundTable& table, const RelOptInfo* rel, const List* expressions);

  List* expressions() const { return expressions_; }

  // Of a type whose values the scan can compare: numbers, texts, dates, times and booleans.
  Match value(Expr* expression);

  // Of nearly any type, where it only matters which values are NULL and which are identical.
  Match identity(Expr* expression);

  // It may be volatile, too.
  Match condition(Expr* expression);

  // Whether one of its matches can be evaluated for rows that the executor would never have got to.
  bool is_harmless(const query::Expression& expression) const;

 private:
  enum class Inputs { None, PlainColumns, Others };

  Inputs inputs_of(Expr* expression) const;
  Match column(Expr* expression) const;
  query::Expression operand(Expr* expression, query::ExpressionType type = {});
  Match constant(Expr* expression);
  Match call(Expr* expression, std::optional<query::ExpressionType> type);
  query::Expression deciding_value(Expr* part);
  int index_of(Expr* expression);

  Match native(Expr* expression);
  Match operation(const OpExpr* operation);
  Match comparison(Oid operation, Expr* left, Expr* right, Oid collation);
  Match list(const ScalarArrayOpExpr* test);
  Match function(const FuncExpr* function);
  Match with_shortcut(Expr* expression, Expr* text, query::Shortcut shortcut);
  Match choice(const CaseExpr* choice);
  Match combine(query::Expression::Kind kind, Oid type, const List* arguments);

  const BoundTable& table_;
  Index range_index_;
  List* expressions_;
  bool is_rewriting_ = false;
};

// How the values of a column come.
query::ExpressionType type_of_column(const BoundTable& table, size_t column);

// Whether it stays in range, and two values are equal only if the scan finds them identical.
bool is_told_apart(const query::Expression& expression, Oid collation);

// Server-style.
Expr* make_not_null_test(Expr* argument);

// Whether texts are equal under a collation only if their bytes are.
bool is_deterministic(Oid collation);

}  // namespace cobol_fdw::pg
