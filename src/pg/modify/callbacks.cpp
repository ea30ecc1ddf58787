// The server's calls to write a table.

#include "cobol_fdw/pg/modify/callbacks.hpp"

#include "cobol_fdw/pg/modify/table_writer.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/table/table_cache.hpp"

extern "C" {
#include "commands/progress.h"
#include "rewrite/rewriteHandler.h"
#include "utils/backend_status.h"
}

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

// The server's own refusal gives no reason. So a table that a statement has locked for writing is
// reported as updatable, and check_writable() then says why it is not.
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

bool has_trigger_before(const ResultRelInfo* table) {
  return table->ri_TrigDesc != nullptr && table->ri_TrigDesc->trig_insert_before_row;
}

void begin_insert(ModifyTableState* node, ResultRelInfo* table) {
  EState* statement = node->ps.state;
  Relation relation = table->ri_RelationDesc;
  Bitmapset* listed = bms_copy(ExecGetInsertedCols(table, statement));
  Bitmapset* settable = nullptr;
  const char* half_listed = nullptr;  // a generated column that has only some of its inputs
  for (int number = 1; number <= relation->rd_att->natts; ++number) {
    const auto* attribute = TupleDescAttr(relation->rd_att, number - 1);
    const int member = number - FirstLowInvalidHeapAttributeNumber;
    if (attribute->attisdropped) continue;
    // A virtual generated column is always NULL here, which must not replace a copy's bytes.
    if (attribute->attgenerated == ATTRIBUTE_GENERATED_STORED) {
      Bitmapset* inputs = nullptr;
      pull_varattnos(build_column_default(relation, number), 1, &inputs);
      if (bms_is_subset(inputs, listed)) {
        listed = bms_add_member(listed, member);
      } else if (bms_overlap(inputs, listed)) {
        half_listed = NameStr(attribute->attname);
      }
    }
    if (has_trigger_before(table) &&
        (attribute->attgenerated != '\0' || build_column_default(relation, number) == nullptr)) {
      settable = bms_add_member(settable, member);
    }
  }
  auto* insertion =
      static_cast<Insertion*>(MemoryContextAlloc(statement->es_query_cxt, sizeof(Insertion)));
  *insertion = {nullptr, node, node->ps.plan == nullptr, 0};
  // COPY does not note its command in the executor's state.
  const CommandId command =
      insertion->is_copy ? GetCurrentCommandId(true) : statement->es_output_cid;
  guard([&] {
    insertion->writer = make_owned<TableWriter>(statement->es_query_cxt, relation, command,
                                                statement->es_query_cxt);
    // A row that an UPDATE moves into a partition has all its columns.
    if (node->operation != CMD_UPDATE) insertion->writer->list_only(listed, settable);
  });
  table->ri_FdwState = insertion;
  if (half_listed != nullptr && guard([&] { return insertion->writer->lists_record(listed); })) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot generate column \"%s\" from a copied record", half_listed),
            errhint("List all of the columns that it is computed from, or none of them."));
  }
}

void begin_modify(ModifyTableState* node, ResultRelInfo* table, List* /*plan*/, int /*subplan*/,
                  int flags) {
  if ((flags & EXEC_FLAG_EXPLAIN_ONLY) == 0) return begin_insert(node, table);
  guard([&] { check_relation_writable(table->ri_RelationDesc); });
}

bool has_constraints(const ResultRelInfo* table) {
  Relation relation = table->ri_RelationDesc;
  const TupleConstr* own = relation->rd_att->constr;
  return table->ri_WithCheckOptions != NIL || relation->rd_rel->relispartition ||
         (own != nullptr && (own->has_not_null || own->num_check > 0));
}

// The server leaves a foreign table's constraints to its wrapper, although the planner relies on
// them.
void check_constraints(const Insertion& insertion, ResultRelInfo* table, TupleTableSlot* slot,
                       EState* statement, bool is_as_routed) {
  Relation relation = table->ri_RelationDesc;
  if (table->ri_WithCheckOptions != NIL) {
    ExecWithCheckOptions(
        insertion.node->operation == CMD_UPDATE ? WCO_RLS_UPDATE_CHECK : WCO_RLS_INSERT_CHECK,
        table, slot, statement);
  }
  if (relation->rd_att->constr != nullptr) ExecConstraints(table, slot, statement);
  if (relation->rd_rel->relispartition && !is_as_routed)
    ExecPartitionCheck(table, slot, statement, true);
}

// Errors number a partition's rows within the whole statement, where the server keeps such a count.
uint64 number_next_row(Insertion& insertion, const EState* statement) {
  ++insertion.rows;
  if (!insertion.is_copy)
    return insertion.node->canSetTag ? statement->es_processed + 1 : insertion.rows;
  if (MyBEEntry == nullptr || MyBEEntry->st_progress_command != PROGRESS_COMMAND_COPY)
    return insertion.rows;
  const int64* progress = MyBEEntry->st_progress_param;
  return std::max<uint64>(insertion.rows, progress[PROGRESS_COPY_TUPLES_PROCESSED] +
                                              progress[PROGRESS_COPY_TUPLES_EXCLUDED] + 1);
}

TupleTableSlot* insert(EState* statement, ResultRelInfo* table, TupleTableSlot* slot,
                       TupleTableSlot* /*plan_slot*/) {
  auto& insertion = *static_cast<Insertion*>(table->ri_FdwState);
  TableWriter& writer = *insertion.writer;
  slot_getallattrs(slot);
  const uint64 number = number_next_row(insertion, statement);

  // Rows are written in batches, so COPY's context would name a later line than the one that
  // failed.
  const auto write = [&](auto step) {
    ErrorContextCallback* const context = error_context_stack;
    if (insertion.is_copy && context != nullptr) error_context_stack = context->previous;
    const auto result = guard(step);
    error_context_stack = context;
    return result;
  };
  const auto read_back = [&] { return writer.write_and_read_back(slot); };

  // Constraints must hold for the row that queries will see.
  const bool is_constrained = has_constraints(table);
  const bool must_read_first = write([&] {
    writer.add(slot, number);
    return is_constrained && writer.last_may_read_otherwise();
  });
  if (must_read_first) slot = write(read_back);
  if (is_constrained) {
    const bool is_as_routed =
        table->ri_RootResultRelInfo != nullptr && !has_trigger_before(table) && !must_read_first;
    check_constraints(insertion, table, slot, statement, is_as_routed);
  }
  const bool is_looked_at =
      table->ri_projectReturning != nullptr ||
      (table->ri_TrigDesc != nullptr && table->ri_TrigDesc->trig_insert_after_row);
  return is_looked_at && !must_read_first ? write(read_back) : slot;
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
