#include "cobol_fdw/pg/exec/loading.hpp"

#include <array>
#include <span>
#include <utility>

namespace cobol_fdw::pg {
namespace {

// A batch ends at whichever of these it reaches first.
constexpr int kMaxRows = 1000;
constexpr size_t kMaxBytes = size_t{256} << 10;

// Rows that have passed the table's constraints, but are not yet in it.
class RowBuffer {
 public:
  explicit RowBuffer(ModifyTableState* node)
      : node_(node),
        statement_(node->ps.state),
        target_(node->resultRelInfo),
        relation_(target_->ri_RelationDesc),
        bulk_state_(GetBulkInsertState()) {}

  void add(TupleTableSlot* row) {
    TupleTableSlot*& slot = slots_[count_++];
    if (slot == nullptr) slot = table_slot_create(relation_, &statement_->es_tupleTable);
    copy_row(row, slot);
    slot->tts_tableOid = RelationGetRelid(relation_);
    complete_and_check(slot);
    bytes_ += size_of(slot);
    if (count_ == kMaxRows || bytes_ >= kMaxBytes) flush();
  }

  void finish() {
    if (count_ > 0) flush();
    FreeBulkInsertState(bulk_state_);
    table_finish_bulk_insert(relation_, 0);
  }

 private:
  // ExecCopySlot would make a tuple in the scan's slot, and then copy that.
  static void copy_row(TupleTableSlot* row, TupleTableSlot* slot) {
    const int count = slot->tts_tupleDescriptor->natts;
    slot_getallattrs(row);
    std::copy_n(row->tts_values, count, slot->tts_values);
    std::copy_n(row->tts_isnull, count, slot->tts_isnull);
    ExecMaterializeSlot(ExecStoreVirtualTuple(slot));
  }

  static size_t size_of(TupleTableSlot* slot) {
    bool is_copy = false;
    HeapTuple tuple = ExecFetchSlotHeapTuple(slot, false, &is_copy);
    const size_t size = tuple->t_len;
    if (is_copy) heap_freetuple(tuple);
    return size;
  }

  void complete_and_check(TupleTableSlot* slot) {
    if (const TupleConstr* constraints = RelationGetDescr(relation_)->constr) {
      if (constraints->has_generated_stored) {
        ExecComputeStoredGenerated(target_, statement_, slot, CMD_INSERT);
      }
      ExecConstraints(target_, slot, statement_);
    }
    if (relation_->rd_rel->relispartition) ExecPartitionCheck(target_, slot, statement_, true);
    ResetPerTupleExprContext(statement_);
  }

  void flush() {
    // The access method may leak memory.
    MemoryContext previous = MemoryContextSwitchTo(GetPerTupleMemoryContext(statement_));
    table_multi_insert(relation_, slots_.data(), count_, statement_->es_output_cid, 0, bulk_state_);
    MemoryContextSwitchTo(previous);
    for (TupleTableSlot* slot : std::span(slots_).first(count_)) {
      if (target_->ri_NumIndices > 0 || target_->ri_TrigDesc != nullptr) index_and_queue(slot);
      ExecClearTuple(slot);
    }
    ResetPerTupleExprContext(statement_);
    statement_->es_processed += count_;
    count_ = 0;
    bytes_ = 0;
  }

  void index_and_queue(TupleTableSlot* slot) {
    List* rechecks =
        target_->ri_NumIndices > 0 ? insert_index_tuples(target_, slot, statement_) : NIL;
    ExecARInsertTriggers(statement_, target_, slot, rechecks, node_->mt_transition_capture);
    list_free(rechecks);
  }

  ModifyTableState* node_;
  EState* statement_;
  ResultRelInfo* target_;
  Relation relation_;
  BulkInsertState bulk_state_;
  std::array<TupleTableSlot*, kMaxRows> slots_{};  // made as they are needed
  int count_ = 0;
  size_t bytes_ = 0;
};
static_assert(std::is_trivially_destructible_v<RowBuffer>);

// This takes the place of the ModifyTable node's own function. The plan beneath the node gives
// whole rows of the table, with their defaults and casts.
TupleTableSlot* insert_all(PlanState* state) {
  auto* node = castNode(ModifyTableState, state);
  ResultRelInfo* target = node->resultRelInfo;
  ExecBSInsertTriggers(state->state, target);
  if (target->ri_IndexRelationDescs == nullptr) ExecOpenIndices(target, false);

  RowBuffer buffer(node);
  for (;;) {
    TupleTableSlot* row = ExecProcNode(outerPlanState(node));
    if (TupIsNull(row)) break;
    buffer.add(row);
  }
  buffer.finish();
  ExecASInsertTriggers(state->state, target, node->mt_transition_capture);
  return nullptr;
}

// A BEFORE ROW trigger or a volatile default might look in the table for the rows before its own.
bool can_multi_insert(const Query* insert, Relation target) {
  return target->rd_rel->relkind == RELKIND_RELATION && target->rd_rules == nullptr &&
         (target->trigdesc == nullptr || !target->trigdesc->trig_insert_before_row) &&
         insert->withCheckOptions == NIL &&
         !contain_volatile_functions_not_nextval(reinterpret_cast<Node*>(insert->targetList));
}

// The executor starts and ends the statement as it would any other. So it checks the privileges,
// refuses a read-only transaction, calls other extensions' hooks and fires the AFTER triggers.
uint64 run_multi_insert(PlannedStmt* insert, const char* text) {
  PushCopiedSnapshot(GetTransactionSnapshot());
  CommandCounterIncrement();
  UpdateActiveSnapshotCommandId();

  QueryDesc* query = CreateQueryDesc(insert, text, GetActiveSnapshot(), InvalidSnapshot,
                                     None_Receiver, nullptr, nullptr, 0);
  ExecutorStart(query, 0);
  if (IsA(query->planstate, ModifyTableState)) ExecSetExecProcNode(query->planstate, insert_all);
  run_executor(query);
  const uint64 rows = query->estate->es_processed;
  ExecutorFinish(query);
  ExecutorEnd(query);
  FreeQueryDesc(query);

  PopActiveSnapshot();
  CommandCounterIncrement();
  return rows;
}

uint64 run_insert(const char* text, Relation target) {
  SPIPlanPtr statement = SPI_prepare(text, 0, nullptr);
  if (statement == nullptr) elog(ERROR, "could not prepare: %s", text);
  const List* queries =
      static_cast<CachedPlanSource*>(linitial(SPI_plan_get_plan_sources(statement)))->query_list;
  if (list_length(queries) != 1 || !can_multi_insert(linitial_node(Query, queries), target)) {
    if (SPI_execute_plan(statement, nullptr, nullptr, false, 0) < 0) {
      elog(ERROR, "could not execute: %s", text);
    }
    return SPI_processed;
  }
  auto* insert = static_cast<Query*>(copyObjectImpl(linitial(queries)));
  return run_multi_insert(pg_plan_query(insert, text, 0, nullptr), text);
}

struct Load {
  const char* insert = nullptr;
  Oid source = InvalidOid;
};

// The innermost that is running. A trigger of one may start another.
Load current_load;

}  // namespace

uint64 run_load(const char* insert, Oid source, Relation target) {
  const Load outer = std::exchange(current_load, {insert, source});
  volatile uint64 rows = 0;
  PG_TRY();
  {
    SPI_connect();
    rows = run_insert(insert, target);
    SPI_finish();
  }
  PG_CATCH();
  {
    current_load = outer;
    PG_RE_THROW();
  }
  PG_END_TRY();
  current_load = outer;
  return rows;
}

// Rules can make several plans of the INSERT, but all of them carry its text.
bool is_loading(const EState* statement, Oid source) {
  return source == current_load.source && statement != nullptr &&
         statement->es_sourceText != nullptr &&
         strcmp(statement->es_sourceText, current_load.insert) == 0;
}

}  // namespace cobol_fdw::pg
