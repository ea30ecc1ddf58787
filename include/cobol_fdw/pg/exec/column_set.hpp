#pragma once

#include <vector>

#include "cobol_fdw/pg/exec/datums.hpp"
#include "cobol_fdw/pg/table/bound_table.hpp"
#include "cobol_fdw/scan/scan.hpp"

namespace cobol_fdw::pg {

// The columns that one stage of a scan needs, from their bytes to a slot.
class ColumnSet {
 public:
  ColumnSet(const BoundTable& table, scan::Scan& scan, const std::vector<size_t>& columns,
            MemoryContext memory);

  void read(const scan::Rows& rows);

  // Whether store() would throw for a bad value.
  bool is_fatal(size_t row) const { return stage_.is_fatal(row); }

  // A row of the last read has reached this stage. Arrays are made in the current memory context.
  void store(size_t row, TupleTableSlot* slot) {
    stage_.reach(row);
    Datum* values = slot->tts_values;
    bool* nulls = slot->tts_isnull;
    for (const Output& output : outputs_) {
      values[output.position] = output.values[row];
      nulls[output.position] = output.nulls[row];
    }
    if (!specials_.empty()) finish_specials(row, slot);
  }

 private:
  // All that store() touches of a plain column, kept close together.
  struct Output {
    const Datum* values;
    const bool* nulls;
    size_t position;  // in the slot
  };

  struct Member {
    const scan::ColumnReader* reader;
    const Attribute* attribute;
    Datums datums = {};
    std::vector<size_t> first_elements = {};  // of an array column, by row
    void* domain_cache = nullptr;
    void* element_domain_cache = nullptr;
  };

  void finish_specials(size_t row, TupleTableSlot* slot);
  Datum make_array(Member& member, size_t row) const;

  scan::Stage stage_;
  MemoryContext memory_;
  std::vector<Member> members_;
  std::vector<Output> outputs_;
  std::vector<size_t> specials_;  // the members that are arrays or domains
};

}  // namespace cobol_fdw::pg
