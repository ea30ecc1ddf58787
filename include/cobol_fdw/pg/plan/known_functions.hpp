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
  int cycle = 0;           // after so many of those it comes round again; 0 if it never does
};
CalendarCall calendar_call_of(const FuncExpr* function);

// Whether an expression only takes a date or timestamp column apart, which no value can make fail.
bool is_calendar_work(const Expr* expression);

// Whether the same columns always give the same result during a scan.
bool is_repeatable(Expr* expression);

// The parts of an expression that alone decide its value: columns, and such functions of them as
// give few results for many values.
List* deciding_parts(Expr* expression);

// NULLIF, or GREATEST or LEAST of two values, in terms of CASE. Null for other expressions.
Expr* as_choice(Expr* expression);

// ILIKE as the LIKE of two texts in lower case, which is how the server has it. Null for other
// operators.
OpExpr* like_of_lower(const OpExpr* operation);

}  // namespace cobol_fdw::pg
