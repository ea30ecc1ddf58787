#pragma once

#include "cobol_fdw/query/accumulator.hpp"
#include "cobol_fdw/query/evaluator.hpp"
#include "cobol_fdw/query/key_numbers.hpp"

namespace cobol_fdw::query {

// Groups and aggregates the rows of a scan. When its memory is full it hands over the groups that
// it has and starts again, so a group can come more than once, for the caller to combine.
// Without rows there is no group, even where there are no keys.
class Aggregator {
 public:
  // Takes the undecided rows of a batch, each of which is the caller's to make a group of. It
  // returns whether it has room for more.
  using TakeUndecided = std::function<bool(std::span<const uint32_t> rows)>;

  // The expressions must outlast it.
  Aggregator(scan::Scan& scan, Evaluation& evaluation, std::span<const Expression* const> keys,
             std::span<const Aggregate> aggregates, size_t memory_limit,
             TakeUndecided take_undecided);

  // Roughly what it keeps for one group, for the planner.
  static double bytes_per_group(size_t key_count, size_t aggregate_count);

  // Replaces the groups with the next ones, and returns whether the scan has more rows.
  bool fill();

  size_t size() const { return row_counts_.size(); }
  decode::Values& key(size_t index) { return keys_[index].of_groups; }
  const Accumulator& result(size_t aggregate) const { return *results_[aggregate]; }

  // Of the values that are not NULL.
  uint64_t count(size_t aggregate, size_t group) const {
    return row_counts_[group] - results_[aggregate]->nulls(group);
  }

 private:
  // An expression, which is evaluated once however many keys and aggregates have it.
  struct Input {
    const Expression* expression;
    EvaluatorPtr evaluator;
    Result result = {};
  };

  struct Key {
    size_t input;
    bool is_constant;  // as `slice` is, which is then not looked up
    decode::Values of_groups = {};
    decode::Values widened = {};
  };

  struct Total {
    Aggregate aggregate;
    std::optional<size_t> input;
    Accumulator accumulator;
  };

  size_t input_for(const Expression& expression);
  void add_total(const Aggregate& aggregate);
  void resize(size_t group_count);
  bool add(scan::Rows rows);
  void evaluate(size_t row_count);
  std::span<const uint32_t> find_groups(size_t row_count);
  size_t memory() const;

  scan::Scan& scan_;
  Evaluation& evaluation_;
  std::vector<size_t> columns_;
  scan::Stage stage_;
  size_t memory_limit_;
  TakeUndecided take_undecided_;

  std::vector<Input> inputs_;
  std::vector<Key> keys_;
  std::vector<Total> totals_;
  std::vector<const Accumulator*> results_;  // by aggregate, of which several may share one
  std::optional<KeyNumbers> numbers_;
  std::vector<uint64_t> row_counts_;
  scan::RowBuffer decided_;
};

}  // namespace cobol_fdw::query
