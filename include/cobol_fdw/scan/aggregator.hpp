#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cobol_fdw/scan/groups.hpp"
#include "cobol_fdw/scan/scan.hpp"

namespace cobol_fdw::scan {

struct Aggregate {
  enum class Kind { Count, Sum, Min, Max };

  Kind kind = Kind::Count;
  std::optional<size_t> column;  // none for count(*)
  Collation collation;
};

// An exact sum: low + carries * 2^128.
struct Sum {
  Int128 low = 0;
  int64_t carries = 0;
};

// The running results of one aggregate, for each group.
class Accumulator {
 public:
  Accumulator(Aggregate aggregate, const ColumnReader* column)
      : aggregate_(std::move(aggregate)), column_(column) {}

  void clear();
  void resize(size_t group_count);
  size_t memory() const;

  // Takes in the values last read. Without `groups`, all belong to the first group.
  void add(size_t row_count, std::span<const uint32_t> groups);

  int scale() const { return scale_; }
  uint64_t nulls(size_t group) const { return nulls_[group]; }
  Sum exact_sum(size_t group) const { return {exact_[group], carries_[group]}; }
  double float_sum(size_t group) const { return floats_[group]; }

  // The least or greatest value of each group.
  void extremes(decode::Values& out) const;

 private:
  template <typename GroupOf>
  void add_rows(size_t row_count, GroupOf group_of);
  template <typename GroupOf>
  void add_to_sums(const decode::Values& values, GroupOf group_of);
  void add_to_extreme(const decode::Values& values, size_t row, size_t group);

  Aggregate aggregate_;
  const ColumnReader* column_;
  decode::Form form_ = decode::Form::Integer;
  int scale_ = 0;
  std::vector<uint64_t> nulls_;
  std::vector<Int128> exact_;
  std::vector<int64_t> carries_;
  std::vector<double> floats_;
  std::vector<std::string> texts_;
  size_t text_bytes_ = 0;
  std::vector<uint8_t> has_extreme_;
};

// Groups and aggregates the rows of a scan. When its memory is full it hands over the groups that
// it has and starts again, so a group can come more than once, for the caller to combine.
// Without rows there is no group, even where there are no keys.
class Aggregator {
 public:
  Aggregator(Scan& scan, const std::vector<size_t>& keys, const std::vector<Aggregate>& aggregates,
             size_t memory_limit);

  // Replaces the groups with the next ones, and returns whether the scan has more rows.
  bool fill();

  size_t size() const { return row_counts_.size(); }
  decode::Values& key(size_t index) { return groups_.value().key(index); }
  const Accumulator& result(size_t aggregate) const { return accumulators_[aggregate]; }

  // Of the values that are not NULL.
  uint64_t count(size_t aggregate, size_t group) const {
    return row_counts_[group] - accumulators_[aggregate].nulls(group);
  }

 private:
  void resize(size_t group_count);
  void add_ungrouped(uint64_t row_count);
  void add(const Rows& rows);
  size_t memory() const;

  Scan& scan_;
  Stage stage_;
  bool reads_columns_;
  size_t memory_limit_;
  std::vector<const ColumnReader*> key_columns_;
  std::vector<const decode::Values*> key_values_;
  std::optional<Groups> groups_;
  std::vector<uint64_t> row_counts_;
  std::vector<Accumulator> accumulators_;
};

}  // namespace cobol_fdw::scan
