#include "cobol_fdw/scan/rows.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>

namespace cobol_fdw::scan {

void RowBuffer::reserve(size_t count, size_t levels) {
  if (records.size() < count) {
    records.resize(count);
    starts.resize(count);
  }
  if (subscripts.size() < count * levels) subscripts.resize(count * levels);
}

Rows RowBuffer::view(size_t count, size_t levels) const {
  return {
      {records.data(), count}, {starts.data(), count}, {subscripts.data(), count * levels}, levels};
}

Rows RowBuffer::keep(const Rows& rows, Mask mask) {
  const size_t count = rows.size();
  assert(mask.size() >= count);
  if (count == 0 || std::memchr(mask.data(), 0, count) == nullptr) return rows;
  reserve(count, rows.levels);

  constexpr size_t kGroup = sizeof(uint64_t);
  size_t kept = 0;
  for (size_t first = 0; first < count; first += kGroup) {
    const size_t end = std::min(first + kGroup, count);
    uint64_t any = 1;
    if (end - first == kGroup) std::memcpy(&any, &mask[first], kGroup);
    if (any == 0) continue;
    // Writing every row and advancing by its flag spares a branch that cannot be predicted.
    for (size_t row = first; row < end; ++row) {
      records[kept] = rows.records[row];
      starts[kept] = rows.starts[row];
      for (size_t level = 0; level < rows.levels; ++level) {
        subscripts[kept * rows.levels + level] = rows.subscripts[row * rows.levels + level];
      }
      kept += mask[row];
    }
  }
  return view(kept, rows.levels);
}

}  // namespace cobol_fdw::scan
