#include "cobol_fdw/pg/exec/execution.hpp"

#include <set>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/exec/filters.hpp"
#include "cobol_fdw/pg/exec/reporting.hpp"
#include "cobol_fdw/pg/exec/row_pass.hpp"
#include "cobol_fdw/pg/exec/statement_files.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/settings.hpp"
#include "cobol_fdw/pg/table/host.hpp"
#include "cobol_fdw/pg/table/table_cache.hpp"

namespace cobol_fdw::pg {
namespace {

const ForeignScan* plan_of(const ForeignScanState* node) {
  return castNode(ForeignScan, node->ss.ps.plan);
}

bool aggregates(const ForeignScanState* node) {
  return plan_of(node)->scan.scanrelid == 0;
}

std::vector<AttrNumber> numbers_in(const List* list) {
  std::vector<AttrNumber> numbers(list_length(list));
  for (int i = 0; i < list_length(list); ++i)
    numbers[i] = static_cast<AttrNumber>(list_nth_int(list, i));
  return numbers;
}

Error copybook_changed(const BoundTable& table) {
  return Error(ErrorKind::Copybook,
               concat("the copybook of foreign table ", quote(table.name()), " has just changed"))
      .with_hint("Run the query again.");
}

}  // namespace

// One run through the input.
class Execution::Pass {
 public:
  Pass(Execution& owner, scan::Feed feed, std::span<const Condition> residual,
       const std::vector<size_t>& output_columns)
      : owner_(owner),
        host_(owner.table(), owner.pass_memory_),
        scan_(owner.table_->table(), host_, chosen_kernels(), owner.tally_, owner.columns_),
        progress_(owner.plan_.access.relation,
                  owner.table_->table().options().input.program.has_value(),
                  feed.reader->bytes_total()) {
    ExprContext* context = owner.node_->ss.ps.ps_ExprContext;
    for (const Condition& condition : owner.conditions_.pushed()) {
      add_filter(condition, owner.table(), scan_, context);
    }
    if (owner.aggregation_) {
      groups_.emplace(owner.table(), scan_, *owner.aggregation_);
    } else {
      rows_.emplace(scan_, owner.tally_, output_columns,
                    ResidualConditions{residual, context, owner.plan_.access.relation,
                                       owner.plan_.access.is_behind_barrier},
                    owner.destination_);
    }
    scan_.holds_errors_back = !owner.shared_;
    scan_.on_batch = [this] { report_progress(); };
    scan_.open(std::move(feed));
  }

  bool next(TupleTableSlot* slot) { return rows_ ? rows_->next(slot) : groups_.value().next(slot); }

 private:
  void report_progress() {
    uint64_t bytes = scan_.reader().bytes_read();
    if (bytes == bytes_reported_) return;
    const uint64_t more = bytes - std::exchange(bytes_reported_, bytes);
    if (owner_.shared_) bytes = owner_.shared_->add_bytes_read(more);
    progress_.update(bytes, owner_.tally_.records_read);
  }

  Execution& owner_;
  DescriptorReservation descriptor_;
  ServerHost host_;
  scan::Scan scan_;
  Progress progress_;
  uint64_t bytes_reported_ = 0;
  std::optional<RowPass> rows_;
  std::optional<AggregatePass> groups_;
};

Execution::Execution(ForeignScanState* node)
    : node_(node),
      plan_(unpack(plan_of(node)->fdw_private)),
      table_(current_table(plan_.access.relation)),
      finder_(*table_, plan_of(node)),
      conditions_(node, plan_, finder_,
                  aggregates(node) || (pushdown_is_on() && !plan_.access.is_behind_barrier)),
      pass_memory_(make_child_context(node->ss.ps.state->es_query_cxt)),
      destination_(*table_, plan_of(node)->fdw_scan_tlist, pass_memory_) {
  if (aggregates(node)) {
    // A column that no longer binds says why.
    for (const TargetEntry* entry : Each<TargetEntry>(plan_of(node)->fdw_scan_tlist)) {
      finder_.columns_in(entry->expr);
    }
    table_->columns_of({});
    // Only a copybook that has changed under a cached plan can keep these from matching.
    aggregation_ = Aggregation::match(plan_of(node)->fdw_scan_tlist, finder_);
    if (!aggregation_ || !conditions_.residual().empty()) {
      call_server(ResetPlanCache);
      throw copybook_changed(*table_);
    }
    output_columns_ = aggregation_->columns();
  } else {
    output_columns_ = table_->columns_of(numbers_in(plan_.output_attributes));
  }

  std::set<size_t> columns(output_columns_.begin(), output_columns_.end());
  for (const Condition& condition : conditions_.all()) {
    columns.insert(condition.columns.begin(), condition.columns.end());
  }
  columns_.assign(columns.begin(), columns.end());
}

Execution::~Execution() {
  if (segment_ != nullptr) cancel_on_dsm_detach(segment_, on_detach, PointerGetDatum(this));
}

const std::vector<records::DataFile>& Execution::files() {
  if (!files_) files_ = files_for_statement(node_->ss.ps.state, table_->table().options().input);
  return *files_;
}

void Execution::next(TupleTableSlot* slot) {
  withholding_secrets(plan_.access, table_.get(), [&] {
    if (pass_ == nullptr) {
      if (is_at_end_) return;
      start_pass(conditions_.residual(), output_columns_);
    }
    if (pass_->next(slot)) return;
    end_pass();
    is_at_end_ = true;
  });
}

void Execution::check_first() {
  if (!plan_.checks_first()) return;
  ExprContext* context = node_->ss.ps.ps_ExprContext;
  withholding_secrets(plan_.access, table_.get(), [&] {
    start_pass(conditions_.all().first(plan_.checked_count), columns_);
    const MemoryScope scope(context->ecxt_per_tuple_memory);
    while (pass_->next(ExecClearTuple(node_->ss.ss_ScanTupleSlot))) ResetExprContext(context);
  });
  end_pass();
  checked_tally_ = std::exchange(tally_, {});
}

void Execution::start_pass(std::span<const Condition> residual,
                           const std::vector<size_t>& output_columns) {
  std::vector<records::DataFile> wanted = files();
  conditions_.skip_files(wanted, destination_.positions);
  call_server([&] { ExecClearTuple(ExecStoreAllNullTuple(node_->ss.ss_ScanTupleSlot)); });

  const MemoryScope scope(pass_memory_);
  pass_ = std::make_unique<Pass>(
      *this, scan::open_feed(table_->table(), std::move(wanted), shared_ ? &*shared_ : nullptr),
      residual, output_columns);
}

void Execution::end_pass() {
  pass_.reset();
  MemoryContextReset(pass_memory_);
}

void Execution::rescan() {
  end_pass();
  is_at_end_ = false;
}

void Execution::finish() {
  end_pass();
  if (segment_ != nullptr) {
    cancel_on_dsm_detach(segment_, on_detach, PointerGetDatum(this));
    leave_shared();
  }
  report_tolerated_faults(table_->name(), plan_.checks_first() ? checked_tally_ : tally_);
}

void Execution::share(void* memory, dsm_segment* segment) {
  if (segment == nullptr) return;  // there was no shared memory to be had, so no worker will come
  shared_.emplace(memory).publish(files(), table_->table().copybook().fingerprint());
  // Under LIMIT the workers outlast this node's shutdown, but not the segment.
  call_server([&] { on_dsm_detach(segment, on_detach, PointerGetDatum(this)); });
  segment_ = segment;
}

void Execution::rewind_shared() {
  if (shared_) shared_->rewind();
}

void Execution::on_detach(dsm_segment* /*segment*/, Datum execution) {
  reinterpret_cast<Execution*>(DatumGetPointer(execution))->leave_shared();
}

void Execution::leave_shared() noexcept {
  if (shared_) tally_ += shared_->worker_tally();
  shared_.reset();
  segment_ = nullptr;
}

void Execution::join(void* memory) {
  const SharedScan& shared = shared_.emplace(memory);
  if (shared.copybook_fingerprint() != table_->table().copybook().fingerprint())
    throw copybook_changed(*table_);
  files_ = shared.files();
}

void Execution::hand_in_tally() {
  const bool is_worker = shared_ && segment_ == nullptr;
  if (is_worker) shared_->add_worker_tally(std::exchange(tally_, {}));
}

}  // namespace cobol_fdw::pg
