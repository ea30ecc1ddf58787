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
  // For the planner, whose expressions may also have the Vars of other relations.
  ColumnFinder(const BoundTable& table, const RelOptInfo* rel)
      : table_(table), range_index_(rel->relid) {}

  // For a finished plan, in which those have become parameters, and the table's own Vars point
  // into the scan's target list if it has one.
  ColumnFinder(const BoundTable& table, const ForeignScan* plan)
      : table_(table), scan_targets_(plan->fdw_scan_tlist) {}

  const BoundTable& table() const { return table_; }

  std::vector<size_t> columns_in(Expr* expression) const;

  // The column, if the expression is no more than one, and that is no array or domain.
  std::optional<size_t> plain_column(Expr* expression) const;

  // The same, if its values can also be compared: numbers, texts, dates, times and booleans.
  std::optional<size_t> comparable_column(Expr* expression) const;

 private:
  std::optional<AttrNumber> attribute_of(const Var* var) const;

  const BoundTable& table_;
  std::optional<Index> range_index_;
  const List* scan_targets_ = NIL;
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
