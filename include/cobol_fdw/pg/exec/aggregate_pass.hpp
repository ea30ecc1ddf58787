#pragma once

#include <optional>
#include <vector>

#include "cobol_fdw/pg/exec/datums.hpp"
#include "cobol_fdw/pg/exec/partial_state.hpp"
#include "cobol_fdw/pg/plan/shapes.hpp"

namespace cobol_fdw::pg {

// What a scan that aggregates computes, and where in its slot each goes.
struct Aggregation {
  struct Key {
    size_t position;
    size_t column;
  };
  struct Result {
    size_t position;
    AggregateShape shape;
    const Aggref* call;
  };

  // From a plan's fdw_scan_tlist; nothing if the copybook no longer lets the scan compute that.
  static std::optional<Aggregation> match(const List* scan_targets, const ColumnFinder& finder);

  std::vector<size_t> columns() const;

  std::vector<Key> keys;
  std::vector<Result> results;
};

// Hands the partial groups of a scan's rows to a slot, one at a time.
class AggregatePass {
 public:
  // It allocates in the current memory context, which must outlast it.
  AggregatePass(const BoundTable& table, scan::Scan& scan, const Aggregation& aggregation);

  // As RowPass::next.
  bool next(TupleTableSlot* slot);

 private:
  struct Key {
    DatumMaker maker;
    DatumColumn datums;
  };
  struct Output {
    decode::Values extremes;  // of min and max
    DatumMaker maker;
    DatumColumn datums;
    std::optional<OpaqueState> opaque_state;
  };

  void fill();
  void store_group(TupleTableSlot* slot);
  NullableDatum sum_state(size_t index);

  const BoundTable& table_;
  const Aggregation& aggregation_;
  scan::Aggregator aggregator_;
  std::vector<Key> keys_;
  std::vector<Output> outputs_;
  size_t group_ = 0;
  bool has_more_rows_ = true;
};

}  // namespace cobol_fdw::pg
