#include "cobol_fdw/pg/exec/column_set.hpp"

#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/text.hpp"

namespace cobol_fdw::pg {

Destination::Destination(const BoundTable& bound, const List* scan_targets,
                         MemoryContext lasting_memory)
    : table(bound), memory(lasting_memory) {
  std::vector<size_t> by_attribute(MaxHeapAttributeNumber + 1);
  for (const TargetEntry* entry : Each<TargetEntry>(scan_targets)) {
    by_attribute[castNode(Var, entry->expr)->varattno] = entry->resno;
  }
  for (const size_t column : table.all_columns()) {
    const AttrNumber number = table.attribute(column).number;
    positions.push_back((scan_targets != NIL ? by_attribute[number] : number) - 1);
  }
}

ColumnSet::ColumnSet(scan::Scan& scan, const std::vector<size_t>& columns,
                     const Destination& destination)
    : stage_(scan.add_stage(columns)), memory_(destination.memory), makers_(columns.size()) {
  const BoundTable& table = destination.table;
  std::vector<size_t> ordered = columns;
  std::sort(ordered.begin(), ordered.end(), [&](size_t a, size_t b) {
    return destination.positions[a] < destination.positions[b];
  });
  for (const size_t column : ordered) {
    const size_t position = destination.positions[column];
    const bool is_array = table.column(column).is_array;

    if (is_array || table.has_domain(column)) {
      specials_.push_back({readers_.size(), &table.attribute(column)});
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
  for (Special& column : specials_) {
    const scan::Expansion* array = readers_[column.index]->array();
    if (array == nullptr) continue;
    column.elements = datums_of(column.index);
    column.first_elements.assign(1, 0);
    for (size_t row = 0; row < rows.size(); ++row) {
      column.first_elements.push_back(column.first_elements.back() + array->element_count(row));
    }
  }
}

void ColumnSet::finish_specials(size_t row, TupleTableSlot* slot) try {
  call_server([&] {
    for (Special& column : specials_) {
      Datum& value = slot->tts_values[positions_[column.index]];
      bool& is_null = slot->tts_isnull[positions_[column.index]];
      if (const scan::ColumnReader& reader = *readers_[column.index]; reader.array() != nullptr) {
        is_null = reader.is_null(row);
        value = is_null ? 0 : make_array(column, row);
      }
      const ValueType& type = column.attribute->type;
      if (type.is_domain())
        domain_check(value, is_null, type.declared, &column.domain_cache, memory_);
    }
  });
} catch (const ServerError& error) {
  // A domain does not know which record it has refused.
  const std::string record = stage_.context_of(row);
  char*& context = error.data->context;
  call_server([&] {
    context = context != nullptr ? psprintf("%s\n%s", message_text(record), context)
                                 : message_text(record);
  });
  throw;
}

// Server-style.
Datum ColumnSet::make_array(Special& column, size_t row) const {
  const ValueType& type = column.attribute->element_type;
  const size_t first = column.first_elements[row];
  const size_t count = column.first_elements[row + 1] - first;
  if (count == 0) return PointerGetDatum(construct_empty_array(type.declared));

  auto* values = const_cast<Datum*>(column.elements.values + first);
  auto* nulls = static_cast<bool*>(palloc(count * sizeof(bool)));
  for (size_t i = 0; i < count; ++i) nulls[i] = column.elements[first + i].isnull;
  for (size_t i = 0; type.is_domain() && i < count; ++i) {
    domain_check(values[i], nulls[i], type.declared, &column.element_domain_cache, memory_);
  }

  static_assert(layout::kMaxArrayDimensions == MAXDIM);
  const std::span<const uint32_t> dimensions = readers_[column.index]->array()->dimensions(row);
  int sizes[MAXDIM];
  int lower_bounds[MAXDIM];
  std::copy(dimensions.begin(), dimensions.end(), sizes);
  std::fill_n(lower_bounds, MAXDIM, 1);
  return PointerGetDatum(construct_md_array(values, nulls, static_cast<int>(dimensions.size()),
                                            sizes, lower_bounds, type.declared, type.length,
                                            type.is_by_value, type.alignment));
}

}  // namespace cobol_fdw::pg
