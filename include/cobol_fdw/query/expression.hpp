#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/decode/values.hpp"
#include "cobol_fdw/layout/field.hpp"

// SQL expressions that a scan evaluates on whole batches. They are plain data, which the planner
// makes and a plan carries to the executor.
namespace cobol_fdw::query {

struct ExpressionType {
  layout::TypeKind kind = layout::TypeKind::Boolean;
  decode::Form form = decode::Form::Integer;  // an exact number may be Wide in some batches
  int scale = 0;                              // exact numbers are multiples of 10^-scale
  int display_scale = 0;                      // the decimal places that a numeric shows
  bool display_varies = false;                // from row to row, as that of a CASE can
  int digits = kMaxDigits + 1;                // the most that an exact number has, in those units

  bool operator==(const ExpressionType&) const = default;
};

// What a call does to a text of ASCII characters, where that is too little to ask the server for.
struct Shortcut {
  enum class Kind { None, Substring, Right, Trim, TrimLeft, TrimRight, Upper, Lower, Length };

  Kind kind = Kind::None;
  int skipped = 0;  // the characters before a substring
  int taken = 0;    // the most that it has

  explicit operator bool() const { return kind != Kind::None; }
  bool operator==(const Shortcut&) const = default;
};

struct Expression {
  enum class Kind {
    // `index` is the table's column or, in a plan, its attribute number.
    Column,
    // `index` is one of the plan's expressions, which the server evaluates. An operand is the same
    // in every row. A call reads the columns in its arguments, and gives the same result where
    // those have the same values, unless it is volatile.
    Operand,
    Call,
    VolatileCall,
    // Exact arithmetic. The `index` of Divide and Modulo is 1 if the divisor is sure to be
    // positive.
    // Period counts spans of `index` seconds up to a timestamp. The last four round to the scale
    // of their type; `index` is the most digits that a numeric result may have, or 0.
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Negate,
    Absolute,
    Period,
    Floor,
    Ceiling,
    Truncate,
    Convert,
    // Case has a condition and a result for each WHEN, and then the result of any ELSE.
    Case,
    Coalesce,
    // Conditions. The second argument of In and Like is an operand.
    Compare,
    In,
    Like,
    IsNull,
    Not,
    And,
    Or,
  };

  Kind kind = Kind::Column;
  ExpressionType type = {};
  int index = 0;
  copybook::Relation relation = copybook::Relation::Equal;
  uint32_t collation = 0;    // the server's number for it
  bool cannot_fail = false;  // of a call
  Shortcut shortcut = {};
  std::vector<Expression> arguments = {};

  bool operator==(const Expression&) const = default;

  bool is_condition() const { return kind >= Kind::Compare; }
  bool is_call() const { return kind == Kind::Call || kind == Kind::VolatileCall; }
  bool needs_server() const { return is_call() && !shortcut; }
  bool is_arithmetic() const { return kind >= Kind::Add && kind <= Kind::Convert; }

  static constexpr bool rounds(Kind kind) { return kind >= Kind::Floor && kind <= Kind::Convert; }

  // Whether a test holds for this expression or any part of it.
  template <typename Test>
  bool contains(const Test& test) const {
    if (test(*this)) return true;
    for (const Expression& argument : arguments) {
      if (argument.contains(test)) return true;
    }
    return false;
  }

  // In ascending order, each once.
  std::vector<size_t> columns() const;
};

// Whether the server may raise an error for some row, and so must see no row before its time.
bool may_raise(const Expression& expression);

// Whether it leaves no row undecided but those for which the server will raise an error.
bool stays_in_range(const Expression& expression);

// To and from the integers that a plan can hold. unflatten() takes what it has read off the front.
void flatten(const Expression& expression, std::vector<int>& out);
Expression unflatten(std::span<const int>& words);

}  // namespace cobol_fdw::query
