#include "cobol_fdw/pg/exec/column_set.hpp"

#include "cobol_fdw/pg/server/guard.hpp"

namespace cobol_fdw::pg {

ColumnSet::ColumnSet(const BoundTable& table, scan::Scan& scan, const std::vector<size_t>& columns,
                     MemoryContext memory)
    : stage_(scan.add_stage(columns)), memory_(memory) {
  for (const size_t column : columns) {
    if (table.column(column).is_array || table.has_domain(column)) {
      specials_.push_back(members_.size());
    }
    members_.push_back({&scan.column(column), &table.attribute(column)});
  }
}

void ColumnSet::read(const scan::Rows& rows) {
  stage_.read(rows);
  outputs_.clear();
  for (Member& member : members_) {
    Datums& datums = member.datums;
    datums.make(member.reader->values(), member.reader->column().type);
    const scan::Expansion* array = member.reader->array();
    if (array == nullptr) {
      outputs_.push_back({datums.values(), datums.nulls(), member.attribute->number - size_t{1}});
      continue;
    }
    member.first_elements.assign(1, 0);
    for (size_t row = 0; row < rows.size(); ++row) {
      member.first_elements.push_back(member.first_elements.back() + array->element_count(row));
    }
  }
}

void ColumnSet::finish_specials(size_t row, TupleTableSlot* slot) {
  call_server([&] {
    for (const size_t index : specials_) {
      Member& member = members_[index];
      Datum& value = slot->tts_values[member.attribute->number - 1];
      bool& is_null = slot->tts_isnull[member.attribute->number - 1];
      if (member.reader->array() != nullptr) {
        is_null = member.reader->is_null(row);
        value = is_null ? 0 : make_array(member, row);
      }
      const ValueType& type = member.attribute->type;
      if (type.is_domain())
        domain_check(value, is_null, type.declared, &member.domain_cache, memory_);
    }
  });
}

// Server-style.
Datum ColumnSet::make_array(Member& member, size_t row) const {
  const ValueType& type = member.attribute->element_type;
  const size_t first = member.first_elements[row];
  const size_t count = member.first_elements[row + 1] - first;
  if (count == 0) return PointerGetDatum(construct_empty_array(type.declared));

  auto* values = const_cast<Datum*>(member.datums.values() + first);
  auto* nulls = const_cast<bool*>(member.datums.nulls() + first);
  for (size_t i = 0; type.is_domain() && i < count; ++i) {
    domain_check(values[i], nulls[i], type.declared, &member.element_domain_cache, memory_);
  }

  static_assert(layout::kMaxArrayDimensions == MAXDIM);
  const std::span<const uint32_t> dimensions = member.reader->array()->dimensions(row);
  int sizes[MAXDIM];
  int lower_bounds[MAXDIM];
  std::copy(dimensions.begin(), dimensions.end(), sizes);
  std::fill_n(lower_bounds, MAXDIM, 1);
  return PointerGetDatum(construct_md_array(values, nulls, static_cast<int>(dimensions.size()),
                                            sizes, lower_bounds, type.declared, type.length,
                                            type.is_by_value, type.alignment));
}

}  // namespace cobol_fdw::pg
