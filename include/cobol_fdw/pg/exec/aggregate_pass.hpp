#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "cobol_fdw/pg/exec/plan_expressions.hpp"
#include "cobol_fdw/pg/plan/pushdown.hpp"
#include "cobol_fdw/pg/values/aggregate_state.hpp"
#include "cobol_fdw/query/aggregator.hpp"

namespace cobol_fdw::pg {

// Hands the partial groups of a scan's rows to a slot, one at a time.
class AggregatePass {
 public:
  // It allocates in the current memory context, which must outlast it.
  AggregatePass(ForeignScanState* node, scan::Scan& scan, query::Evaluation& evaluation,
                PlanExpressions& expressions, const std::vector<GroupColumn>& columns);

  // As RowPass::next.
  bool next(TupleTableSlot* slot);

 private:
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
  query::Aggregator aggregator_;
  size_t group_ = 0;
  bool has_more_rows_ = true;

  // Each undecided row is a group of its own.
  MemoryContext single_rows_memory_;
  std::deque<HeapTuple> single_rows_;
};

}  // namespace cobol_fdw::pg
