#pragma once

#include "cobol_fdw/pg/server/postgres.hpp"
#include "cobol_fdw/query/expression.hpp"

// What the scan knows of some built-in functions, so that it can call them less often. All of this
// is server-style.
namespace cobol_fdw::pg {

// For a function of a text, which is its first argument, and of constants.
query::Shortcut shortcut_of(const FuncExpr* function);

// A function of a date or timestamp column, such as date_trunc('month', c).
struct CalendarCall {
  Expr* column = nullptr;  // null for any other function
  int seconds = 0;         // the result stays the same within each day, hour or minute
};
CalendarCall calendar_call_of(const FuncExpr* function);

// The parts of an expression that alone decide its value: columns, and such functions of them as
// give few results for many values.
List* deciding_parts(Expr* expression);

// ILIKE as the LIKE of two texts in lower case, which is how the server has it. Null for other
// operators.
OpExpr* like_of_lower(const OpExpr* operation);

}  // namespace cobol_fdw::pg
