#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace cobol_fdw::scan {

// One byte for each row: 1 or 0. Where a function says so, an empty mask stands for all ones.
using Mask = std::span<const uint8_t>;

// Rows of one batch: records or, with subscripts, elements of their OCCURS items. Rows own nothing,
// and last until their batch is loaded again or their RowBuffer is reused.
struct Rows {
  std::span<const uint32_t> records;     // index in the batch
  std::span<const uint32_t> starts;      // of those records
  std::span<const uint32_t> subscripts;  // `levels` for each row, from 0
  size_t levels = 0;

  size_t size() const { return records.size(); }
  bool empty() const { return records.empty(); }

  std::span<const uint32_t> subscripts_of(size_t row) const {
    return subscripts.subspan(row * levels, levels);
  }

  Rows part(size_t first, size_t count) const {
    return {records.subspan(first, count), starts.subspan(first, count),
            subscripts.subspan(first * levels, count * levels), levels};
  }
};

// Storage for rows. The vectors only ever grow.
struct RowBuffer {
  std::vector<uint32_t> records;
  std::vector<uint32_t> starts;
  std::vector<uint32_t> subscripts;

  void reserve(size_t count, size_t levels);
  Rows view(size_t count, size_t levels) const;

  // The rows that the mask keeps. They may already be in this buffer.
  Rows keep(const Rows& rows, Mask mask);
};

}  // namespace cobol_fdw::scan
