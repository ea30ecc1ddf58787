#include "cobol_fdw/pg/values/special_column.hpp"

namespace cobol_fdw::pg {

void SpecialColumn::take_elements(DatumColumn elements, size_t row_count) {
  elements_ = elements;
  first_elements_.assign(1, 0);
  for (size_t row = 0; row < row_count; ++row) {
    first_elements_.push_back(first_elements_.back() + reader_.array()->element_count(row));
  }
}

void SpecialColumn::finish(size_t row, Datum& value, bool& is_null) {
  if (reader_.array() != nullptr) {
    is_null = reader_.is_null(row);
    value = is_null ? 0 : make_array(row);
  }
  const ValueType& type = attribute_.type;
  if (type.is_domain()) domain_check(value, is_null, type.declared, &domain_cache_, memory_);
}

Datum SpecialColumn::make_array(size_t row) {
  const ValueType& type = attribute_.element_type;
  const size_t first = first_elements_[row];
  const size_t count = first_elements_[row + 1] - first;
  if (count == 0) return PointerGetDatum(construct_empty_array(type.declared));

  auto* values = const_cast<Datum*>(elements_.values + first);
  auto* nulls = static_cast<bool*>(palloc(count * sizeof(bool)));
  for (size_t i = 0; i < count; ++i) nulls[i] = elements_[first + i].isnull;
  for (size_t i = 0; type.is_domain() && i < count; ++i) {
    domain_check(values[i], nulls[i], type.declared, &element_domain_cache_, memory_);
  }

  static_assert(table::kMaxArrayDimensions == MAXDIM);
  const std::span<const uint32_t> dimensions = reader_.array()->dimensions(row);
  int sizes[MAXDIM];
  int lower_bounds[MAXDIM];
  std::copy(dimensions.begin(), dimensions.end(), sizes);
  std::fill_n(lower_bounds, MAXDIM, 1);
  return PointerGetDatum(construct_md_array(values, nulls, static_cast<int>(dimensions.size()),
                                            sizes, lower_bounds, type.declared, type.length,
                                            type.is_by_value, type.alignment));
}

}  // namespace cobol_fdw::pg
