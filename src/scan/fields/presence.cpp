#include "cobol_fdw/scan/fields/presence.hpp"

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

}  // namespace cobol_fdw::scan
