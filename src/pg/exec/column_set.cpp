#include "cobol_fdw/pg/exec/column_set.hpp"

#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/table/privileges.hpp"

namespace cobol_fdw::pg {

Destination::Destination(const BoundTable& bound, const List* scan_targets,
                         MemoryContext lasting_memory)
    : table(bound), memory(lasting_memory) {
  std::vector<size_t> by_attribute(MaxHeapAttributeNumber + 1);
  for (const TargetEntry* entry : Each<TargetEntry>(scan_targets)) {
    by_attribute[castNode(Var, entry->expr)->varattno] = entry->resno;
  }
  for (const table::Column& column : table.table().columns()) {
    const AttrNumber number = table.attribute(column.index).number;
    positions.push_back((scan_targets != NIL ? by_attribute[number] : number) - 1);
  }
}

ColumnSet::ColumnSet(scan::Scan& scan, const std::vector<size_t>& columns,
                     const Destination& destination)
    : stage_(scan.add_stage(columns)), makers_(columns.size()) {
  const BoundTable& table = destination.table;
  std::vector<size_t> ordered = columns;
  std::sort(ordered.begin(), ordered.end(), [&](size_t a, size_t b) {
    return destination.positions[a] < destination.positions[b];
  });
  for (const size_t column : ordered) {
    const size_t position = destination.positions[column];
    const bool is_array = table.column(column).is_array;

    if (is_array || table.has_domain(column)) {
      specials_.push_back(
          {{scan.column(column), table.attribute(column), destination.memory}, readers_.size()});
    }
    readers_.push_back(&scan.column(column));
    positions_.push_back(position);
    if (is_array) continue;
    if (stretches_.empty() || stretches_.back().position + stretches_.back().count != position) {
      stretches_.push_back({position, 0});
    }
    ++stretches_.back().count;
  }
}

void ColumnSet::read(const scan::Rows& rows) {
  for (scan::ColumnReader* reader : readers_) reader->read(rows);
  take(rows);
}

void ColumnSet::take(const scan::Rows& rows) {
  stage_.assess(rows);
  const auto datums_of = [&](size_t i) {
    return makers_[i].make(readers_[i]->values(), readers_[i]->column().type);
  };
  datums_.clear();
  nullables_.clear();
  for (size_t i = 0; i < readers_.size(); ++i) {
    if (readers_[i]->array() != nullptr) continue;
    const DatumColumn column = datums_of(i);
    datums_.push_back(column.values);
    if (!readers_[i]->values().all_ok) nullables_.push_back({column.status, positions_[i]});
  }
  for (Special& special : specials_) {
    if (readers_[special.index]->array() == nullptr) continue;
    special.column.take_elements(datums_of(special.index), rows.size());
  }
}

void ColumnSet::finish_specials(size_t row, TupleTableSlot* slot) {
  size_t index = 0;
  try {
    call_server([&] {
      for (Special& special : specials_) {
        index = special.index;
        const size_t position = positions_[index];
        special.column.finish(row, slot->tts_values[position], slot->tts_isnull[position]);
      }
    });
  } catch (const ServerError& error) {
    throw TypeError{error, readers_[index]->column().index, stage_.context_of(row)};
  }
}

}  // namespace cobol_fdw::pg
