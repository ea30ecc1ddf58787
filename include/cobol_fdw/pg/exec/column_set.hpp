#pragma once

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
    const Datum* const* column = datums_.data();
    for (const Stretch stretch : stretches_) {
      Datum* const values = slot->tts_values + stretch.position;
#pragma GCC unroll 4
      for (size_t i = 0; i < stretch.count; ++i) values[i] = column[i][row];
      std::fill_n(slot->tts_isnull + stretch.position, stretch.count, false);
      column += stretch.count;
    }
    bool* const nulls = slot->tts_isnull;
#pragma GCC unroll 4
    for (const Nullable& nullable : nullables_) {
      nulls[nullable.position] = nullable.status[row] != decode::Status::Ok;
    }
    if (!specials_.empty()) finish_specials(row, slot);
  }

 private:
  // Columns that are neighbours in the slot, as most are.
  struct Stretch {
    size_t position;
    size_t count;
  };

  // A column that has NULLs in this batch.
  struct Nullable {
    const decode::Status* status;
    size_t position;
  };

  struct Special {
    SpecialColumn column;
    size_t index;  // in readers_
  };

  void finish_specials(size_t row, TupleTableSlot* slot);

  scan::Stage stage_;
  std::vector<scan::ColumnReader*> readers_;  // in the order of the slot
  std::vector<size_t> positions_;
  std::vector<DatumMaker> makers_;
  std::vector<const Datum*> datums_;  // of all columns but arrays
  std::vector<Stretch> stretches_;    // of datums_
  std::vector<Nullable> nullables_;
  std::vector<Special> specials_;
};

}  // namespace cobol_fdw::pg
