#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "cobol_fdw/base/decimal.hpp"
#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/decode/values.hpp"

// SQL conditions that are tested on a batch of decoded values. They are exact: the executor would
// say the same of every row.
namespace cobol_fdw::scan {

class ColumnReader;

// A constant in the units of an exact column: the greatest such number that is not above it.
struct Threshold {
  Int128 floor = 0;
  bool is_exact = true;
};

// Of a number as PostgreSQL prints a numeric, for values with this scale.
Threshold threshold_of(std::string_view number, int scale);

// NULL, or a constant for a column of the form Integer or Wide, Float, or Text.
using Constant = std::variant<std::monostate, Threshold, double, std::string>;

// The order of two texts under a collation. Unset, it is that of their bytes.
using Collation = std::function<int(std::string_view, std::string_view)>;

// As PostgreSQL orders floats: NaN equals itself, and is above everything else.
int compare_floats(double a, double b);

class Filter {
 public:
  virtual ~Filter() = default;

  // Sets each row's byte to whether the condition has this outcome for the values last read. Where
  // it is NULL, it has neither.
  virtual void test(bool outcome, std::span<uint8_t> rows) = 0;
};

using FilterPtr = std::unique_ptr<Filter>;

FilterPtr compare_filter(const ColumnReader& column, copybook::Relation relation,
                         const Constant& constant, const Collation& collation);
FilterPtr in_filter(const ColumnReader& column, const std::vector<Constant>& constants);
FilterPtr prefix_filter(const ColumnReader& column, std::string_view prefix);
FilterPtr match_filter(const ColumnReader& column, std::function<bool(std::string_view)> matches);
FilterPtr is_null_filter(const ColumnReader& column);
FilterPtr not_filter(FilterPtr operand);
FilterPtr and_filter(std::vector<FilterPtr> operands);
FilterPtr or_filter(std::vector<FilterPtr> operands);
FilterPtr unknown_filter();  // NULL in every row

}  // namespace cobol_fdw::scan
