#pragma once

#include <optional>
#include <vector>

#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/pg/table/bound_table.hpp"
#include "cobol_fdw/scan/aggregator.hpp"

// Recognizes the expressions that a scan can work out on batches. The planner asks in order to
// choose a plan, and the executor in order to run it. All of this is called from C++.
namespace cobol_fdw::pg {

// Finds a table's columns in expressions.
class ColumnFinder {
 public:
  // In a finished plan, Vars point into the scan's own target list if it has one.
  explicit ColumnFinder(const BoundTable& table, const List* scan_targets = NIL)
      : table_(table), scan_targets_(scan_targets) {}

  const BoundTable& table() const { return table_; }

  std::vector<size_t> columns_in(Expr* expression) const;

  // The column, if the expression is no more than one, and that is no array or domain.
  std::optional<size_t> plain_column(Expr* expression) const;

  // The same, if its values can also be compared: numbers, texts, dates, times and booleans.
  std::optional<size_t> comparable_column(Expr* expression) const;

 private:
  AttrNumber attribute_of(const Var* var) const;

  const BoundTable& table_;
  const List* scan_targets_;
};

// Types whose values the scan can compare with each other.
enum class Family { None, Exact, Float, Text, Moment, Time, Boolean };
Family family_of(Oid type);

// Whether texts are equal under a collation only if their bytes are.
bool is_deterministic(Oid collation);

struct FilterShape {
  enum class Kind { Compare, In, Like, IsNull, IsTrue, Not, And, Or };

  Kind kind = Kind::Compare;
  size_t column = 0;
  copybook::Relation relation = copybook::Relation::Equal;
  Expr* operand = nullptr;  // the same for every row
  Oid collation = InvalidOid;
  std::vector<FilterShape> parts = {};

  // A pattern that ends in its escape character is an error, but only for some values.
  bool may_fail() const {
    return kind == Kind::Like ||
           std::any_of(parts.begin(), parts.end(), std::mem_fn(&FilterShape::may_fail));
  }
};

std::optional<FilterShape> match_filter(Expr* condition, const ColumnFinder& finder);

struct AggregateShape {
  scan::Aggregate::Kind kind = scan::Aggregate::Kind::Count;
  bool is_average = false;
  std::optional<size_t> column = std::nullopt;
};

std::optional<AggregateShape> match_aggregate(const Aggref* aggregate, const ColumnFinder& finder);
std::optional<size_t> match_group_key(Expr* key, const ColumnFinder& finder);

}  // namespace cobol_fdw::pg
