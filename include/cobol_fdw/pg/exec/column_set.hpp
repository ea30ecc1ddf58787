#pragma once

#include <array>
#include <cstring>
#include <vector>

#include "cobol_fdw/pg/table/bound_table.hpp"
#include "cobol_fdw/pg/values/special_column.hpp"
#include "cobol_fdw/scan/scan.hpp"

namespace cobol_fdw::pg {

// Where rows go, and what it takes to get them there.
struct Destination {
  // The slot has the table's own attributes, unless a plan lists its columns in `scan_targets`.
  Destination(const BoundTable& bound, const List* scan_targets, MemoryContext lasting_memory);

  const BoundTable& table;
  std::vector<size_t> positions;  // in the slot, by column
  MemoryContext memory;
};

// The columns that one stage of a scan needs, from their bytes to a slot.
class ColumnSet {
 public:
  ColumnSet(scan::Scan& scan, const std::vector<size_t>& columns, const Destination& destination);

  void read(const scan::Rows& rows);

  // Instead, where the columns have been decoded for these rows already.
  void take(const scan::Rows& rows);

  // Whether no row of the last read has a bad value.
  bool is_clean() const { return stage_.is_clean(); }

  // Whether store() would throw for a bad value.
  bool is_fatal(size_t row) const { return stage_.is_fatal(row); }

  // A row of the last read has reached this stage. Arrays are made in the current memory context.
  void store(size_t row, TupleTableSlot* slot) {
    stage_.reach(row);
    Datum* const values = slot->tts_values;
    bool* const nulls = slot->tts_isnull;
    for (const Quad& quad : quads_) {
      const Datum datums[] = {quad.datums[0][row], quad.datums[1][row], quad.datums[2][row],
                              quad.datums[3][row]};
      const size_t position = quad.position;
      std::memcpy(nulls + position, &quad.nulls[row * Quad::kWidth], Quad::kWidth);
      for (size_t i = 0; i < Quad::kWidth; ++i) values[position + i] = datums[i];
    }
    for (const Single& single : singles_) {
      const NullableDatum datum = single.column[row];
      const size_t position = single.position;
      values[position] = datum.value;
      nulls[position] = datum.isnull;
    }
    if (!specials_.empty()) finish_specials(row, slot);
  }

 private:
  // Four columns that are neighbours in the slot, as most are, and so take fewer stores together.
  struct Quad {
    static constexpr size_t kWidth = 4;
    size_t index;  // of the first in readers_
    size_t position;
    std::array<const Datum*, kWidth> datums = {};
    std::vector<uint8_t> nulls = {};  // by row and column
  };

  struct Single {
    size_t index;
    size_t position;
    DatumColumn column = {};
  };

  struct Special {
    SpecialColumn column;
    size_t index;
  };

  void finish_specials(size_t row, TupleTableSlot* slot);

  scan::Stage stage_;
  std::vector<scan::ColumnReader*> readers_;  // in the order of the slot
  std::vector<size_t> positions_;
  std::vector<DatumMaker> makers_;
  std::vector<Quad> quads_;
  std::vector<Single> singles_;  // the other columns, apart from arrays
  std::vector<Special> specials_;
};

}  // namespace cobol_fdw::pg
