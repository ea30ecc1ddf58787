#include "cobol_fdw/scan/fields/presence.hpp"

#include <cstring>

namespace cobol_fdw::scan {

void Presence::reserve(size_t row_count) {
  if (status.size() >= row_count) return;
  status.resize(row_count);
  rows.resize(row_count);
  offsets.resize(row_count);
}

void Presence::list(std::span<const uint32_t> starts) {
  static_assert(static_cast<int>(decode::Status::Null) == 1);
  const decode::Status* is_null = status.data();
  uint32_t* found_rows = rows.data();
  uint32_t* found_offsets = offsets.data();
  const size_t row_count = starts.size();
  size_t found = 0;
  // Writing every row and advancing by its flag spares a branch that cannot be predicted.
#pragma GCC unroll 4
  for (size_t row = 0; row < row_count; ++row) {
    found_offsets[found] = starts[row];
    found_rows[found] = row;
    found += 1 - static_cast<size_t>(is_null[row]);
  }
  count = found;
}

namespace {

using decode::Form;
using decode::Status;

template <typename Value>
void scatter(std::vector<Value>& values, std::vector<Value>& spare, size_t count,
             std::span<const uint32_t> present) {
  if (spare.size() < count) spare.resize(count);
  Value* to = spare.data();
  const Value* from = values.data();
  std::memset(static_cast<void*>(to), 0, count * sizeof(Value));
  const size_t found = present.size();
#pragma GCC unroll 4
  for (size_t i = 0; i < found; ++i) to[present[i]] = from[i];
  values.swap(spare);
}

}  // namespace

void Spreader::spread(decode::Values& values, std::span<const uint32_t> present,
                      std::span<const Status> located) {
  const size_t count = located.size();
  switch (values.form) {
    case Form::Integer:
    case Form::Opaque:
      scatter(values.integers, spare_.integers, count, present);
      break;
    case Form::Wide:
      scatter(values.wides, spare_.wides, count, present);
      break;
    case Form::Float:
      scatter(values.floats, spare_.floats, count, present);
      break;
    case Form::Text:
      scatter(values.texts, spare_.texts, count, present);
      break;
  }
  spare_.status.assign(located.begin(), located.end());
  for (size_t i = 0; !values.all_ok && i < present.size(); ++i) {
    spare_.status[present[i]] = values.status[i];
  }
  values.status.swap(spare_.status);
  values.count = count;
  values.all_ok = false;
}

}  // namespace cobol_fdw::scan
