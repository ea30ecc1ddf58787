#include "cobol_fdw/pg/exec/execution.hpp"

#include "cobol_fdw/pg/exec/statement_files.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/storage/remote/remote_storage.hpp"

namespace cobol_fdw::pg {

Execution::Execution(ForeignScanState* node)
    : plan_(node), pass_memory_(make_child_context(node->ss.ps.state->es_query_cxt)) {
  if (plan_.given_file.is_null) files_.emplace();
}

const std::vector<storage::Object>& Execution::files() {
  if (!files_) {
    const TableOptions& options = plan_.table->table().options();
    files_ =
        files_for_statement(plan_.node->ss.ps.state, options.input, options.server_is_updatable);
  }
  return *files_;
}

void Execution::check_first() {
  if (!plan_.plan.checks_first() || plan_.given_file.is_null) return;
  ScanState& node = plan_.node->ss;
  withholding_secrets(plan_.plan.access, plan_.table.get(), [&] {
    start_pass({plan_.conditions.all().first(plan_.plan.checked_count), plan_.columns});
    const MemoryScope scope(node.ps.ps_ExprContext->ecxt_per_tuple_memory);
    while (pass_->next(ExecClearTuple(node.ss_ScanTupleSlot)))
      ResetExprContext(node.ps.ps_ExprContext);
  });
  end_pass();
  checked_counters_ = std::exchange(counters_, {});
}

bool Execution::start_unless_ended() {
  if (is_at_end_ || plan_.given_file.is_null) return false;
  start_pass({plan_.conditions.residual(), plan_.output_columns});
  return true;
}

void Execution::start_pass(const Pass::Rows& rows) {
  std::vector<storage::Object> wanted = files();
  const MemoryScope scope(pass_memory_);
  // An object without a name has NULL for `filename`, which the rows' own conditions deal with.
  if (!wanted.empty() && !wanted.front().name.empty()) plan_.conditions.skip_files(wanted);
  call_server([&] { ExecClearTuple(ExecStoreAllNullTuple(plan_.node->ss.ss_ScanTupleSlot)); });
  pass_ = std::make_unique<Pass>(plan_, rows, std::move(wanted), counters_,
                                 shared_.is_attached() ? &shared_ : nullptr);
}

void Execution::end_pass() {
  if (pass_ != nullptr) pass_->finish();
  storage::remote::UnprovenReads reads;
  pass_.reset();
  reads.prove();
  MemoryContextReset(pass_memory_);
}

void Execution::rescan() {
  end_pass();
  is_at_end_ = false;
}

void Execution::finish() {
  end_pass();
  shared_.detach();
  report_tolerated_faults(plan_.table->name(),
                          plan_.plan.checks_first() ? checked_counters_ : counters_);
}

void Execution::share(void* memory, dsm_segment* segment) {
  // Without a segment there was no shared memory to be had, so no worker will come.
  if (segment != nullptr) shared_.lead(memory, segment, files(), copybook_fingerprint(), counters_);
}

void Execution::rewind_shared() {
  if (shared_.is_attached()) shared_.rewind();
}

void Execution::join(void* memory) {
  shared_.join(memory);
  if (shared_.copybook_fingerprint() != copybook_fingerprint()) throw plan_.table->just_changed();
  files_ = shared_.files();
}

void Execution::hand_in_counters() {
  if (shared_.is_worker()) shared_.add_worker_counters(std::exchange(counters_, {}));
}

}  // namespace cobol_fdw::pg
