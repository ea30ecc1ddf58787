#pragma once

#include "cobol_fdw/query/evaluator.hpp"

// The ways in which a query narrows a scan. Expressions must outlast the scan.
namespace cobol_fdw::query {

// Keeps the rows in which a condition is true. `decide` is the server's own test, for the rows of a
// batch that are left undecided; it sets their bytes.
using Decide = std::function<void(std::span<const uint32_t> rows, std::span<uint8_t> passes)>;
void add_condition(scan::Scan& scan, Evaluation& evaluation, const Expression& condition,
                   Decide decide);

// Drops the rows that a join would, by conditions that decide every row. Each row still meets the
// bad values of `checked_columns`, as it would have on its way to that join.
void add_join_filters(scan::Scan& scan, Evaluation& evaluation,
                      std::span<const Expression> conditions,
                      const std::vector<size_t>& checked_columns);

// Drops the rows whose columns are those of an earlier row, as far as memory lets it know them.
void add_repeat_filter(scan::Scan& scan, const std::vector<size_t>& columns, size_t memory_limit);

struct SortKey {
  Expression expression;
  bool is_descending = false;
  bool nulls_first = false;
  uint32_t collation = 0;
};

// Drops the rows that come later in an order than `count` others which meet some conditions. Every
// row still meets the bad values of `checked_columns`, as it would have on its way to a sort.
void add_top_rows(scan::Scan& scan, Evaluation& evaluation, std::span<const SortKey> keys,
                  size_t count, std::span<const Expression> conditions,
                  const std::vector<size_t>& checked_columns);

}  // namespace cobol_fdw::query
