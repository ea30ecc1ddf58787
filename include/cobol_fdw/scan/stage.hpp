#pragma once

#include <cstdint>
#include <vector>

#include "cobol_fdw/scan/errors/error_policy.hpp"
#include "cobol_fdw/scan/fields/column_reader.hpp"

namespace cobol_fdw::scan {

// The columns that one step of a query needs: a condition, or the result. A bad value takes effect
// when its row reaches the first stage that needs its column, and not when it happens to be
// decoded. So errors, and the counts of a scan that runs to its end, do not depend on batches.
class Stage {
 public:
  // Bad values in `new_columns` are counted by this stage. Those in `reread_columns` were counted
  // by an earlier one.
  Stage(ScanContext& context, ScanCounters& counters, std::vector<ColumnReader*> new_columns,
        const std::vector<ColumnReader*>& reread_columns);

  void read(const Rows& rows);

  // Takes the place of read() where the columns have been read for these rows already.
  void assess(const Rows& rows);

  // Whether reach() has nothing to do for any row.
  bool is_clean() const { return is_clean_; }

  // Whether reach() would throw.
  bool is_fatal(size_t row) const { return !is_clean_ && troubles_[row].is_fatal; }

  // Counts the bad values of a row of the last read, or throws for one that stops the scan. All
  // earlier rows must have been through every stage.
  void reach(size_t row) {
    if (!is_clean_) settle_in_turn(row);
  }

  // Counts the bad values of the rows before the first fatal one, and returns how many those are.
  size_t reach_all();

  ValueError error_at(size_t row) const;

  // Names the record and file of a row of the last read, for an error's context.
  std::string context_of(size_t row) const;

 private:
  using Problem = ErrorPolicy::Problem;

  struct Trouble {
    uint32_t values_nulled = 0;
    uint32_t view_values = 0;
    bool is_fatal = false;
  };

  bool stops_at(const Fault& fault) const {
    return policy_.stops_at(fault.is_excused ? Problem::ExcusedValue : Problem::BadValue);
  }
  void note_troubles(const ColumnReader& reader, bool counts);
  Trouble& trouble_at(size_t row);
  void settle(size_t row);
  void settle_in_turn(size_t row);

  const RecordBatch* batch_;
  ErrorPolicy policy_;
  std::vector<ColumnReader*> readers_;
  size_t new_count_;  // the new columns come first in readers_
  Rows rows_;
  bool is_clean_ = true;
  std::vector<Trouble> troubles_;
};

}  // namespace cobol_fdw::scan
