#pragma once

#include <optional>

#include "cobol_fdw/pg/exec/aggregate_pass.hpp"
#include "cobol_fdw/pg/exec/reporting.hpp"
#include "cobol_fdw/pg/exec/row_pass.hpp"
#include "cobol_fdw/pg/exec/shared_scan.hpp"
#include "cobol_fdw/pg/plan/read_calls.hpp"
#include "cobol_fdw/pg/table/host.hpp"

// All of this is called from C++.
namespace cobol_fdw::pg {

// A plan joined to its table as that stands when the executor starts.
struct BoundPlan {
  explicit BoundPlan(ForeignScanState* scan_node);

  ForeignScanState* node;
  ScanPlan plan;
  GivenFile given_file;
  std::shared_ptr<const BoundTable> table;
  PlanExpressions expressions;
  Pushdown pushdown;
  Conditions conditions;
  std::vector<size_t> output_columns;  // none where the scan gives groups
  std::vector<size_t> columns;         // all that are decoded
};

struct MemoryShares {
  size_t each_call;
  size_t groups;  // or distinct rows
};

// One run through the input. It holds the file and all the buffers.
class Pass {
 public:
  struct Rows {
    std::span<const Condition> residual_conditions;
    std::vector<size_t> columns;
  };

  // It allocates in the current memory context, which must outlast it. `shared` is for a parallel
  // scan.
  Pass(BoundPlan& plan, const Rows& rows, std::vector<storage::Object> files,
       scan::ScanCounters& counters, SharedScan* shared);
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;

  bool next(TupleTableSlot* slot) { return rows_ ? rows_->next(slot) : groups_.value().next(slot); }

  // Releases what the server itself does after an error, and so no destructor may.
  void finish() {
    if (groups_) groups_->finish();
  }

 private:
  void add_filters(BoundPlan& plan);
  void report_progress();

  scan::ScanCounters& counters_;
  SharedScan* shared_;
  DescriptorReservation descriptor_;
  MemoryShares memory_;
  ServerHost host_;
  scan::Scan scan_;
  query::Evaluation evaluation_;
  std::optional<Progress> progress_;
  uint64_t bytes_reported_ = 0;
  std::optional<RowPass> rows_;
  std::optional<AggregatePass> groups_;
};

}  // namespace cobol_fdw::pg
