#include "cobol_fdw/pg/exec/callbacks.hpp"

#include "cobol_fdw/pg/exec/execution.hpp"
#include "cobol_fdw/pg/server/memory.hpp"

namespace cobol_fdw::pg {
namespace {

Execution& execution_of(const ForeignScanState* node) {
  return *static_cast<Execution*>(node->fdw_state);
}

void begin_scan(ForeignScanState* node, int flags) {
  node->fdw_state =
      guard([&] { return make_owned<Execution>(node->ss.ps.state->es_query_cxt, node); });
  // A worker, or the recheck of an updated row, starts a plan that has been started before.
  const bool is_first_start = !IsParallelWorker() && node->ss.ps.state->es_epq_active == nullptr;
  if (is_first_start && (flags & EXEC_FLAG_EXPLAIN_ONLY) == 0) {
    guard([&] { execution_of(node).check_first(); });
  }
}

// This runs for every row, so all that it calls is inlined.
[[gnu::flatten]] TupleTableSlot* iterate_scan(ForeignScanState* node) {
  TupleTableSlot* slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
  guard([&] { execution_of(node).next(slot); });
  return slot;
}

void rescan(ForeignScanState* node) {
  guard([&] { execution_of(node).rescan(); });
}

// The executor also calls this between the fetches of a cursor, so it must not end the scan.
void shut_down_scan(ForeignScanState* node) {
  guard([&] { execution_of(node).hand_in_counters(); });
}

void end_scan(ForeignScanState* node) {
  guard([&] { execution_of(node).finish(); });
}

void explain_scan(ForeignScanState* node, ExplainState* out) {
  guard([&] { explain(execution_of(node), out); });
}

Size estimate_shared_memory(ForeignScanState* node, ParallelContext* /*parallel*/) {
  return guard([&] { return execution_of(node).shared_size(); });
}

void initialize_shared_memory(ForeignScanState* node, ParallelContext* parallel, void* memory) {
  guard([&] { execution_of(node).share(memory, parallel->seg); });
}

void reinitialize_shared_memory(ForeignScanState* node, ParallelContext* /*parallel*/,
                                void* /*memory*/) {
  guard([&] { execution_of(node).rewind_shared(); });
}

void initialize_worker(ForeignScanState* node, shm_toc* /*contents*/, void* memory) {
  guard([&] { execution_of(node).join(memory); });
}

}  // namespace

void set_executor_callbacks(FdwRoutine& routine) {
  routine.BeginForeignScan = begin_scan;
  routine.IterateForeignScan = iterate_scan;
  routine.ReScanForeignScan = rescan;
  routine.ShutdownForeignScan = shut_down_scan;
  routine.EndForeignScan = end_scan;
  routine.ExplainForeignScan = explain_scan;
  routine.EstimateDSMForeignScan = estimate_shared_memory;
  routine.InitializeDSMForeignScan = initialize_shared_memory;
  routine.ReInitializeDSMForeignScan = reinitialize_shared_memory;
  routine.InitializeWorkerForeignScan = initialize_worker;
}

}  // namespace cobol_fdw::pg
