#include "cobol_fdw/encode/given.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::encode {

using decode::Form;

std::optional<uint32_t> element_index(Subscripts dimensions, Subscripts subscripts) {
  subscripts = subscripts.last(dimensions.size());
  uint32_t index = 0;
  for (size_t level = 0; level < dimensions.size(); ++level) {
    if (subscripts[level] >= dimensions[level]) return std::nullopt;
    index = index * dimensions[level] + subscripts[level];
  }
  return index;
}

void GivenColumn::grow() {
  capacity = std::max<size_t>(2 * capacity, 16);
  values.status.resize(capacity);
  switch (values.form) {
    case Form::Wide:
      return values.wides.resize(capacity);
    case Form::Float:
      return values.floats.resize(capacity);
    case Form::Text:
      values.grow_heap(values.heap_used);
      return values.texts.resize(capacity);
    default:
      return values.integers.resize(capacity);
  }
}

void GivenColumn::clear() {
  values.count = values.heap_used = 0;
  values.all_ok = true;
  arrays.clear();
  dimensions.clear();
  changes.clear();
}

std::optional<uint32_t> GivenColumn::value_at(size_t row, Subscripts subscripts) const {
  if (levels == 0) return row;
  const std::optional<uint32_t> index = element_index(dimensions_of(row), subscripts);
  return index ? std::optional(arrays[row].first + *index) : std::nullopt;
}

void GivenColumn::find_subscripts(size_t row, uint32_t value,
                                  std::vector<uint32_t>& subscripts) const {
  subscripts = column->origin.address.fixed;
  if (levels == 0 || value == kWholeArray) return;
  subscripts.resize(subscripts.size() + levels);
  uint32_t rest = value - arrays[row].first;
  for (size_t level = levels; level-- > 1; rest /= dimensions_of(row)[level]) {
    subscripts[subscripts.size() - levels + level] = rest % dimensions_of(row)[level];
  }
  subscripts[subscripts.size() - levels] = rest;
}

void GivenRows::clear() {
  for (GivenColumn& field : fields) field.clear();
  if (records) records->clear();
  numbers.clear();
  copies.clear();
}

Error refuse_value(const decode::Explanation& why, uint64_t row_number, std::string_view column,
                   std::string_view value) {
  return Error(why.kind, concat(why.problem, " in column ", quote(column), " of row ", row_number))
      .with_evidence(concat("The value is ", value, ". ", why.reason))
      .with_hint(why.hint);
}

Error refuse_row(const decode::Explanation& why, uint64_t row_number) {
  return Error(why.kind, concat(why.problem, " in row ", row_number))
      .with_evidence(why.reason)
      .with_hint(why.hint);
}

}  // namespace cobol_fdw::encode
