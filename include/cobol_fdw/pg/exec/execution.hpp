#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cobol_fdw/pg/exec/aggregate_pass.hpp"
#include "cobol_fdw/pg/exec/column_set.hpp"
#include "cobol_fdw/pg/exec/conditions.hpp"
#include "cobol_fdw/pg/exec/shared_scan.hpp"

namespace cobol_fdw::pg {

// The state of a ForeignScan node. All of this is called from C++.
class Execution {
 public:
  explicit Execution(ForeignScanState* node);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution();

  // Reads the input once, if the plan says so.
  void check_first();

  // Fills the empty slot, or leaves it empty at the end.
  void next(TupleTableSlot* slot);
  void rescan();
  void finish();

  // In the leader of a parallel scan...
  size_t shared_size() { return SharedScan::size_for(files()); }
  void share(void* memory, dsm_segment* segment);
  void rewind_shared();
  // ...and in its workers.
  void join(void* memory);
  void hand_in_tally();

  const BoundTable& table() const { return *table_; }
  const Conditions& conditions() const { return conditions_; }
  const std::optional<Aggregation>& aggregation() const { return aggregation_; }
  const std::vector<size_t>& columns() const { return columns_; }  // all that are decoded
  const scan::Tally& tally() const { return tally_; }

 private:
  class Pass;

  const std::vector<records::DataFile>& files();
  void start_pass(std::span<const Condition> residual, const std::vector<size_t>& output_columns);
  void end_pass();
  static void on_detach(dsm_segment* segment, Datum execution);
  void leave_shared() noexcept;

  ForeignScanState* node_;
  ScanPlan plan_;
  std::shared_ptr<const BoundTable> table_;
  ColumnFinder finder_;
  std::optional<Aggregation> aggregation_;
  Conditions conditions_;
  std::vector<size_t> output_columns_;
  std::vector<size_t> columns_;

  std::optional<std::vector<records::DataFile>> files_;  // fixed when they are first needed
  std::optional<SharedScan> shared_;
  dsm_segment* segment_ = nullptr;  // only in the leader
  scan::Tally tally_;
  scan::Tally checked_tally_;  // of check_first()

  // A pass holds the file and all the buffers, and only while it runs: a query can have thousands
  // of partitions.
  MemoryContext pass_memory_;
  Destination destination_;
  std::unique_ptr<Pass> pass_;
  bool is_at_end_ = false;
};

void explain(const Execution& execution, ForeignScanState* node, ExplainState* out);

}  // namespace cobol_fdw::pg
