#pragma once

#include "cobol_fdw/query/accumulator.hpp"
#include "cobol_fdw/query/evaluator.hpp"
#include "cobol_fdw/query/group_keys.hpp"

namespace cobol_fdw::query {

// Groups and aggregates the rows of a scan. Once its memory is full, the rows of other groups go
// through a spill. Without rows there is no group, even where there are no keys.
class Aggregator {
 public:
  // Takes the undecided rows of a batch, each of which is the caller's to make a group of. It
  // returns whether it has room for more.
  using TakeUndecided = std::function<bool(std::span<const uint32_t> rows)>;

  // Whether the caller combines groups that have the same keys. The groups that fill the memory can
  // then be handed over at once, which suits a file that is in their order. Counting distinct
  // values needs that too.
  enum class Groups { Whole, Partial };

  // The expressions must outlast it. Distinct values are counted for undecided rows too, so their
  // keys and arguments may leave a row undecided only where the server will raise an error.
  Aggregator(scan::Scan& scan, Evaluation& evaluation, std::span<const Expression* const> keys,
             std::span<const Aggregate> aggregates, Groups groups, size_t memory_limit,
             SpillFile& file, TakeUndecided take_undecided);

  // Replaces the groups with the next ones, and returns whether there may be more.
  bool fill();

  size_t size() const { return keys_.size(); }
  decode::Values& key(size_t index) { return keys_.key(index); }
  const Accumulator& result(size_t aggregate) const { return results_[aggregate]->accumulator; }

  // Of the values that are not NULL.
  uint64_t count(size_t aggregate, size_t group) const {
    const Total& total = *results_[aggregate];
    return total.distinct_rows ? total.distinct_counts[group]
                               : row_counts_[group] - total.accumulator.nulls(group);
  }

 private:
  // An expression, which is evaluated once however many keys and aggregates have it.
  struct Input {
    const Expression* expression;
    EvaluatorPtr evaluator;
    Result result = {};
    // The result's display scales on their way to the spill, and back.
    decode::Values scales_out = {};
    std::vector<uint8_t> scales_in = {};
  };

  struct Total {
    Aggregate aggregate;
    std::optional<size_t> input;
    Accumulator accumulator;
    std::unique_ptr<DistinctRows> distinct_rows = {};  // of the keys and the input
    std::vector<uint64_t> distinct_counts = {};
  };

  size_t input_for(const Expression& expression);
  const Total* total_for(const Aggregate& aggregate);
  std::vector<const decode::Values*> key_values() const;
  void resize();
  bool add(scan::Rows rows);
  void evaluate(size_t row_count);
  void add_inputs(size_t row_count);
  std::span<const uint32_t> spill_inputs(std::span<const uint32_t> groups);
  size_t read_spilled_inputs();
  bool count_distinct();
  bool is_full() const;

  scan::Scan& scan_;
  Evaluation& evaluation_;
  scan::Stage stage_;
  Groups groups_;
  size_t memory_limit_;
  TakeUndecided take_undecided_;

  std::vector<Input> inputs_;       // those of the keys come first
  std::vector<size_t> key_inputs_;  // by key
  std::vector<Total> totals_;
  std::vector<const Total*> results_;  // by aggregate, of which several may share one
  GroupKeys keys_;
  std::vector<uint64_t> row_counts_;
  scan::RowBuffer decided_;

  enum class Source { Scan, Spill, DistinctRows };
  Source source_ = Source::Scan;
  std::optional<Spill> spill_;
  std::vector<uint32_t> kept_groups_;
};

}  // namespace cobol_fdw::query
