#include "cobol_fdw/scan/filter_cache.hpp"

#include <algorithm>
#include <cassert>

namespace cobol_fdw::scan {

std::unique_ptr<FilterCache> FilterCache::make(const RecordBatch& batch,
                                               const ColumnReader& column) {
  const std::optional<FixedBytes> bytes = column.fixed_bytes();
  const std::optional<ShortCode> code = bytes ? ShortCode::of({&*bytes, 1}) : std::nullopt;
  return code ? std::make_unique<FilterCache>(batch, column, *code) : nullptr;
}

// The cache gives up if over an eighth of the rows get through, since each is a mispredicted
// branch.
bool FilterCache::applies_to(const Rows& rows) const {
  constexpr uint64_t kRowsToLearn = 4 << kHashBits;
  return rows.levels == 0 && code_.end <= batch_.shortest() &&
         rows_kept_ < rows_seen_ / 8 + kRowsToLearn;
}

Rows FilterCache::drop_rejected(const Rows& rows) {
  if (!applies_to(rows)) return rows;
  const size_t count = rows.size();
  kept_.reserve(count, 0);
  const uint8_t* const base = batch_.raw().base;
  const ShortCode code = code_;
  const uint32_t* const starts = rows.starts.data();

  size_t kept = 0;
#pragma GCC unroll 4
  for (size_t row = 0; row < count; ++row) {
    if (rejected_.has(code.in(base + starts[row]))) [[likely]]
      continue;
    kept_.records[kept] = rows.records[row];
    kept_.starts[kept++] = starts[row];
  }
  rows_seen_ += count;
  rows_kept_ += kept;
  return kept_.view(kept, 0);
}

bool FilterCache::passes_all(const Rows& rows) const {
  const auto passes = [&](uint32_t start) { return accepted_.has(code_at(start)); };
  return applies_to(rows) && std::ranges::all_of(rows.starts, passes);
}

void FilterCache::learn(const Rows& rows, Mask passed) {
  assert(passed.size() == rows.size() && rows.size() <= column_.values().count);
  if (!applies_to(rows)) return;
  for (size_t row = 0; row < rows.size(); ++row) {
    // A bad value has to be met, and counted, every time.
    if (is_fault(column_.values().status[row])) continue;
    (passed[row] != 0 ? accepted_ : rejected_).add(code_at(rows.starts[row]));
  }
}

}  // namespace cobol_fdw::scan
