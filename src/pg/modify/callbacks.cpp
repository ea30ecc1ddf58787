// The server's calls to write a table, and cobol_encode.

#include "cobol_fdw/pg/modify/callbacks.hpp"

#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/modify/table_writer.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/table/table_cache.hpp"

namespace cobol_fdw::pg {
namespace {

struct Insertion {
  TableWriter* writer;
  ModifyTableState* node;
  bool is_copy;
  uint64 rows;
};

void check_relation_writable(Relation relation) {
  check_writable(read_options(relation), to_utf8(RelationGetRelationName(relation)));
}

// The server's own refusal gives no reason, so a statement that has locked the table for writing is
// let through to meet ours.
int updatable_by(Relation relation) {
  const bool takes_inserts =
      CheckRelationLockedByMe(relation, RowExclusiveLock, false) || guard([&] {
        try {
          check_relation_writable(relation);
          return true;
        } catch (const Error&) {
          return false;
        }
      });
  return takes_inserts ? 1 << CMD_INSERT : 0;
}

List* plan_modify(PlannerInfo* root, ModifyTable* plan, Index relation, int /*subplan*/) {
  if (plan->operation == CMD_INSERT) return NIL;
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("cannot %s foreign table \"%s\"",
                 plan->operation == CMD_DELETE ? "delete from" : "update",
                 get_rel_name(planner_rt_fetch(relation, root)->relid)),
          errdetail("Records can only be added to a file."),
          errhint("Copy the rows to a temporary table and change them there, then TRUNCATE the "
                  "foreign table and INSERT them again, in one transaction."));
}

void begin_insert(ModifyTableState* node, ResultRelInfo* table) {
  EState* statement = node->ps.state;
  const Bitmapset* listed = ExecGetInsertedCols(table, statement);
  auto* insertion =
      static_cast<Insertion*>(MemoryContextAlloc(statement->es_query_cxt, sizeof(Insertion)));
  *insertion = {nullptr, node, node->ps.plan == nullptr, 0};
  // COPY does not note its command in the executor's state.
  const CommandId command =
      insertion->is_copy ? GetCurrentCommandId(true) : statement->es_output_cid;
  guard([&] {
    insertion->writer = make_owned<TableWriter>(statement->es_query_cxt, table->ri_RelationDesc,
                                                command, statement->es_query_cxt);
    // A row that an UPDATE moves into a partition has all its columns.
    if (node->operation != CMD_UPDATE) insertion->writer->list_only(listed);
  });
  table->ri_FdwState = insertion;
}

void begin_modify(ModifyTableState* node, ResultRelInfo* table, List* /*plan*/, int /*subplan*/,
                  int flags) {
  if ((flags & EXEC_FLAG_EXPLAIN_ONLY) == 0) return begin_insert(node, table);
  guard([&] { check_relation_writable(table->ri_RelationDesc); });
}

// The server leaves a foreign table's constraints to its wrapper, although the planner relies on
// them.
void check_constraints(const Insertion& insertion, ResultRelInfo* table, TupleTableSlot* slot,
                       EState* statement) {
  Relation relation = table->ri_RelationDesc;
  if (table->ri_WithCheckOptions != NIL) {
    ExecWithCheckOptions(
        insertion.node->operation == CMD_UPDATE ? WCO_RLS_UPDATE_CHECK : WCO_RLS_INSERT_CHECK,
        table, slot, statement);
  }
  if (relation->rd_att->constr != nullptr) ExecConstraints(table, slot, statement);
  const bool has_trigger =
      table->ri_TrigDesc != nullptr && table->ri_TrigDesc->trig_insert_before_row;
  if (relation->rd_rel->relispartition && (table->ri_RootResultRelInfo == nullptr || has_trigger)) {
    ExecPartitionCheck(table, slot, statement, true);
  }
}

TupleTableSlot* insert(EState* statement, ResultRelInfo* table, TupleTableSlot* slot,
                       TupleTableSlot* /*plan_slot*/) {
  auto& insertion = *static_cast<Insertion*>(table->ri_FdwState);
  check_constraints(insertion, table, slot, statement);
  slot_getallattrs(slot);
  // Where it can be told, a partition's row has its number in the whole statement.
  ++insertion.rows;
  const uint64 number = !insertion.is_copy && insertion.node->canSetTag
                            ? statement->es_processed + 1
                            : insertion.rows;
  const bool is_looked_at =
      table->ri_projectReturning != nullptr ||
      (table->ri_TrigDesc != nullptr && table->ri_TrigDesc->trig_insert_after_row);

  // COPY would add its current line to the error of an earlier row.
  ErrorContextCallback* const context = error_context_stack;
  if (insertion.is_copy && context != nullptr) error_context_stack = context->previous;
  slot = guard([&] {
    insertion.writer->add(slot, number);
    return is_looked_at ? insertion.writer->write_and_read_back(slot) : slot;
  });
  error_context_stack = context;
  return slot;
}

void end_insert(EState* /*statement*/, ResultRelInfo* table) {
  const auto* insertion = static_cast<Insertion*>(table->ri_FdwState);
  if (insertion != nullptr) guard([&] { insertion->writer->finish(); });
}

void explain_modify(ModifyTableState* /*node*/, ResultRelInfo* table, List* /*plan*/,
                    int /*subplan*/, ExplainState* out) {
  for (DefElem* option :
       Each<DefElem>(GetForeignTable(RelationGetRelid(table->ri_RelationDesc))->options)) {
    if (strcmp(option->defname, "filename") == 0)
      ExplainPropertyText("Foreign File", defGetString(option), out);
  }
}

void truncate(List* relations, DropBehavior /*behavior*/, bool /*restarts_sequences*/) {
  const CommandId command = GetCurrentCommandId(true);
  guard([&] {
    for (Relation relation : Each<RelationData>(relations))
      TableWriter(relation, command, CurrentMemoryContext).truncate();
  });
}

// Serves all the calls from one place in a query, so the copybook is read once.
class EncodeFunction {
 public:
  EncodeFunction(Relation relation, MemoryContext memory)
      : table_(current_table(RelationGetRelid(relation))),
        descriptor_(call_server([&] { return CreateTupleDescCopy(RelationGetDescr(relation)); })),
        rows_(table_, descriptor_, memory),
        values_(descriptor_->natts),
        nulls_(std::make_unique<bool[]>(descriptor_->natts)) {
    // This refuses the options that no scan would take.
    scan::framing_of(table_->table());
  }

  Datum encode(Datum row) {
    call_server([&] {
      HeapTupleData tuple{};
      tuple.t_data = DatumGetHeapTupleHeader(row);
      tuple.t_len = HeapTupleHeaderGetDatumLength(tuple.t_data);
      heap_deform_tuple(&tuple, descriptor_, values_.data(), nulls_.get());
    });
    rows_.clear();
    rows_.add(values_.data(), nulls_.get(), ++calls_);
    const std::string_view bytes = as_text(encode_anywhere());
    return call_server([&] {
      return PointerGetDatum(
          cstring_to_text_with_len(bytes.data(), static_cast<int>(bytes.size())));
    });
  }

 private:
  // The record has no place in a file, so it may meet a rule WHEN FIRST or WHEN LAST.
  Bytes encode_anywhere() {
    encode::RecordEncoder& records = rows_.records();
    encode::Place best;
    size_t fewest = table_->table().shape().uses_places() ? SIZE_MAX : 0;
    try {
      for (const encode::Place place : {encode::Place{}, {true, false}, {false, true}}) {
        const size_t hidden = fewest > 0 ? records.hidden_values_at(place) : fewest;
        if (hidden < fewest) best = place;
        fewest = std::min(fewest, hidden);
      }
      return records.encode(best).record(0);
    } catch (const TypeError& error) {
      throw error.error;
    }
  }

  std::shared_ptr<const BoundTable> table_;
  TupleDesc descriptor_;
  RowEncoder rows_;
  std::vector<Datum> values_;
  std::unique_ptr<bool[]> nulls_;
  uint64_t calls_ = 0;
};

}  // namespace

void set_modify_callbacks(FdwRoutine& routine) {
  routine.IsForeignRelUpdatable = updatable_by;
  routine.PlanForeignModify = plan_modify;
  routine.BeginForeignModify = begin_modify;
  routine.BeginForeignInsert = begin_insert;
  routine.ExecForeignInsert = insert;
  routine.EndForeignModify = end_insert;
  routine.EndForeignInsert = end_insert;
  routine.ExplainForeignModify = explain_modify;
  routine.ExecForeignTruncate = truncate;
}

}  // namespace cobol_fdw::pg

using namespace cobol_fdw::pg;

SQL_FUNCTION(cobol_encode) {
  FmgrInfo* info = fcinfo->flinfo;
  if (info->fn_extra == nullptr) {
    const Oid type = getBaseType(get_fn_expr_argtype(info, 0));
    const Oid relation = get_typ_typrelid(type);
    if (!OidIsValid(relation)) {
      ereport(
          ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
          errmsg("type %s is not the row type of a cobol_fdw foreign table", format_type_be(type)),
          errhint("Cast the row to the table's type, as in ROW(1, 'A')::sales."));
    }
    guard([&] {
      check_may_select(relation);
      const OpenRelation open(relation);
      const MemoryScope scope(info->fn_mcxt);
      info->fn_extra = make_owned<EncodeFunction>(info->fn_mcxt, open.get(), info->fn_mcxt);
    });
  }
  return guard(
      [&] { return static_cast<EncodeFunction*>(info->fn_extra)->encode(PG_GETARG_DATUM(0)); });
}
