#pragma once

#include <cstring>
#include <vector>

#include "cobol_fdw/pg/exec/datums.hpp"
#include "cobol_fdw/pg/table/bound_table.hpp"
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

  // Whether store() would throw for a bad value.
  bool is_fatal(size_t row) const { return stage_.is_fatal(row); }

  // A row of the last read has reached this stage. Arrays are made in the current memory context.
  void store(size_t row, TupleTableSlot* slot) {
    stage_.reach(row);
    const Datum* values = datums_.values(row);
    const bool* nulls = datums_.nulls(row);
    const size_t count = positions_.size();
    if (is_contiguous_) {
      std::memcpy(slot->tts_values + positions_.front(), values, count * sizeof(Datum));
      std::memcpy(slot->tts_isnull + positions_.front(), nulls, count * sizeof(bool));
    } else {
      for (size_t i = 0; i < count; ++i) {
        slot->tts_values[positions_[i]] = values[i];
        slot->tts_isnull[positions_[i]] = nulls[i];
      }
    }
    if (!specials_.empty()) finish_specials(row, slot);
  }

 private:
  // An array or a domain, which takes the server's help in each row.
  struct Special {
    const scan::ColumnReader* reader;
    const Attribute* attribute;
    size_t position;
    Datums elements = {};
    std::vector<size_t> first_elements = {};  // by row
    void* domain_cache = nullptr;
    void* element_domain_cache = nullptr;
  };

  void finish_specials(size_t row, TupleTableSlot* slot);
  Datum make_array(Special& column, size_t row) const;

  scan::Stage stage_;
  MemoryContext memory_;
  std::vector<scan::ColumnReader*> readers_;  // in the order of the slot
  std::vector<size_t> positions_;
  bool is_contiguous_ = false;
  Datums datums_;
  std::vector<Special> specials_;
};

}  // namespace cobol_fdw::pg
