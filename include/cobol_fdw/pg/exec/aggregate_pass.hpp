#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "cobol_fdw/pg/exec/plan_expressions.hpp"
#include "cobol_fdw/pg/plan/pushdown.hpp"
#include "cobol_fdw/pg/values/aggregate_state.hpp"
#include "cobol_fdw/query/aggregator.hpp"

namespace cobol_fdw::pg {

// Hands the groups of a scan's rows to a slot, one at a time.
class AggregatePass {
 public:
  // It allocates in the current memory context, which must outlast it.
  AggregatePass(ForeignScanState* node, scan::Scan& scan, query::Evaluation& evaluation,
                PlanExpressions& expressions, const Pushdown& pushdown, size_t memory_limit);

  // As RowPass::next.
  bool next(TupleTableSlot* slot);

  void finish() { file_.close(); }

 private:
  class TemporaryFile final : public query::SpillFile {
   public:
    uint64_t append(std::span<const char> bytes) override;
    void read(uint64_t offset, std::span<char> bytes) override;
    void close();

   private:
    void seek(uint64_t offset);

    MemoryContext memory_ = CurrentMemoryContext;
    BufFile* file_ = nullptr;
    uint64_t size_ = 0;
  };

  struct Output {
    const GroupColumn& column;
    Expr* expression;
    size_t index;  // among the aggregator's keys, or its aggregates
    std::optional<AggregateState> state = {};
    bool needs_count = false;

    decode::Values extremes = {};
    DatumMaker maker = {};
    DatumColumn datums = {};  // of keys and extremes

    // For the rows that the scan leaves undecided.
    ExprState* value = nullptr;
    ExprState* filter = nullptr;
  };

  query::Aggregator make_aggregator(scan::Scan& scan, query::Evaluation& evaluation);
  void fill();
  NullableDatum value_of(Output& output);
  bool take_undecided(std::span<const uint32_t> rows);
  NullableDatum value_of_row(Output& output);

  TupleDesc descriptor_;
  PlanExpressions& expressions_;
  std::vector<Output> outputs_;
  bool makes_whole_groups_;
  size_t memory_limit_;
  TemporaryFile file_;
  query::Aggregator aggregator_;
  size_t group_ = 0;
  bool has_more_rows_ = true;

  // Each undecided row is a group of its own.
  MemoryContext single_rows_memory_;
  std::deque<HeapTuple> single_rows_;
};

}  // namespace cobol_fdw::pg
