#include "cobol_fdw/pg/exec/column_set.hpp"

#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/table/privileges.hpp"

namespace cobol_fdw::pg {
namespace {

template <size_t kWidth>
void interleave_nulls(std::array<const decode::Status*, kWidth> statuses, size_t row_count,
                      uint8_t* __restrict nulls) {
  for (size_t row = 0; row < row_count; ++row) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kWidth; ++i) *nulls++ = statuses[i][row] != decode::Status::Ok;
  }
}

}  // namespace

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
    singles_.push_back({readers_.size() - 1, position});
    if (singles_.size() < Quad::kWidth) continue;
    if (const Single first = *(singles_.end() - Quad::kWidth);
        position - first.position < Quad::kWidth) {
      quads_.push_back({first.index, first.position});
      singles_.erase(singles_.end() - Quad::kWidth, singles_.end());
    }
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
  for (Single& single : singles_) single.column = datums_of(single.index);
  for (Quad& quad : quads_) {
    std::array<const decode::Status*, Quad::kWidth> statuses{};
    for (size_t i = 0; i < Quad::kWidth; ++i) {
      const DatumColumn column = datums_of(quad.index + i);
      quad.datums[i] = column.values;
      statuses[i] = column.status;
    }
    quad.nulls.resize(rows.size() * Quad::kWidth);
    interleave_nulls(statuses, rows.size(), quad.nulls.data());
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
