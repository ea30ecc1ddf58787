#include "cobol_fdw/pg/exec/table_reader.hpp"

#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/settings.hpp"

namespace cobol_fdw::pg {
namespace {

TupleTableSlot* make_null_slot(Relation relation, MemoryContext memory) {
  const MemoryScope scope(memory);
  return call_server([&] {
    TupleDesc descriptor = CreateTupleDescCopy(RelationGetDescr(relation));
    return ExecStoreAllNullTuple(MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual));
  });
}

}  // namespace

TableReader::TableReader(const BoundTable& table, Relation relation, MemoryContext memory)
    : table_(table),
      access_{RelationGetRelid(relation), RelationGetRelid(relation)},
      host_(table, memory),
      scan_(table.table(), host_, chosen_kernels(), counters_, table.all_columns()),
      rows_(scan_, counters_, table.all_columns(), {}, {table, NIL, memory}),
      row_memory_(make_child_context(memory)),
      slot_(make_null_slot(relation, memory)) {}

void TableReader::read(scan::OpenInput opened,
                       const std::function<void(TupleTableSlot*)>& consume) {
  access_.reads_value = opened.file_names.empty();
  scan_.open(std::move(opened));
  rows_.discard_batch();
  withholding_secrets(access_, &table_, [&] {
    const MemoryScope scope(row_memory_);
    while (rows_.next(ExecClearTuple(slot_))) {
      call_server([&] { consume(slot_); });
      MemoryContextReset(row_memory_);
    }
  });
}

}  // namespace cobol_fdw::pg
