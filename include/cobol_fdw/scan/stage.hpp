#pragma once

#include <cstdint>
#include <vector>

#include "cobol_fdw/scan/fields/column_reader.hpp"

namespace cobol_fdw::scan {

// The columns that one step of a query needs: a condition, or the result. A bad value takes effect
// when its row reaches the first stage that needs its column, and not when it happens to be
// decoded. So errors, and the counts of a scan that runs to its end, do not depend on batches.
class Stage {
 public:
  // Bad values in the columns of `own` are counted by this stage. Those of `again` were counted by
  // an earlier one.
  Stage(const RecordBatch& frame, ScanCounters& counters, std::vector<ColumnReader*> own,
        const std::vector<ColumnReader*>& again);

  void read(const Rows& rows);

  // Instead, where the columns have been read for these rows already.
  void assess(const Rows& rows);

  // Whether reach() has nothing to do for any row.
  bool is_clean() const { return is_clean_; }

  // Whether reach() would throw.
  bool is_fatal(size_t row) const { return !is_clean_ && troubles_[row].is_fatal; }

  // A row of the last read has reached this stage.
  void reach(size_t row) {
    if (!is_clean_) settle(row);
  }

  // So have all rows before the first fatal one, whose index, or the number of rows, is returned.
  size_t reach_all();

  ValueError error_at(size_t row) const;

  // Which record of which file a row of the last read is.
  std::string context_of(size_t row) const;

 private:
  struct Trouble {
    uint32_t values_nulled = 0;
    uint32_t view_values = 0;
    bool is_fatal = false;
  };

  bool stops_at(const Fault& fault) const;
  void note_troubles(const ColumnReader& reader, bool counts);
  Trouble& trouble_at(size_t row);
  void settle(size_t row);

  const RecordBatch* frame_;
  ScanCounters* counters_;
  std::vector<ColumnReader*> readers_;
  size_t own_count_;  // its own come first
  Rows rows_;
  bool is_clean_ = true;
  std::vector<Trouble> troubles_;
};

}  // namespace cobol_fdw::scan
