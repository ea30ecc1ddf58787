#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cobol_fdw/pg/exec/pass.hpp"

namespace cobol_fdw::pg {

// The state of a ForeignScan node, which starts a pass whenever one is needed. All of this is
// called from C++.
class Execution {
 public:
  explicit Execution(ForeignScanState* node);

  // Reads the input once, if the plan says so.
  void check_first();

  // Fills the empty slot, or leaves it empty at the end.
  void next(TupleTableSlot* slot) {
    withholding_secrets(plan_.plan.access, plan_.table.get(), [&] {
      if ((pass_ == nullptr && !start_unless_ended()) || pass_->next(slot)) return;
      end_pass();
      is_at_end_ = true;
    });
  }
  void rescan();
  void finish();

  // In the leader of a parallel scan...
  size_t shared_size() { return SharedScan::size_for(files()); }
  void share(void* memory, dsm_segment* segment);
  void rewind_shared();

  // ...and in its workers.
  void join(void* memory);
  void hand_in_counters();

  const BoundPlan& plan() const { return plan_; }
  const scan::ScanCounters& counters() const { return counters_; }

 private:
  const std::vector<storage::Object>& files();
  size_t copybook_fingerprint() const { return plan_.table->table().copybook().fingerprint(); }
  bool start_unless_ended();
  void start_pass(const Pass::Rows& rows);
  void end_pass();

  BoundPlan plan_;
  std::optional<std::vector<storage::Object>> files_;  // fixed when they are first needed
  scan::ScanCounters counters_;
  scan::ScanCounters checked_counters_;  // of check_first()
  SharedScan shared_;

  // A pass exists only while it runs, since a query can have thousands of partitions.
  MemoryContext pass_memory_;
  std::unique_ptr<Pass> pass_;
  bool is_at_end_ = false;
};

void explain(const Execution& execution, ExplainState* out);

}  // namespace cobol_fdw::pg
