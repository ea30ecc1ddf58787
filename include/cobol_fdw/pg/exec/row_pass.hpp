#pragma once

#include <set>
#include <span>
#include <vector>

#include "cobol_fdw/pg/exec/column_set.hpp"
#include "cobol_fdw/pg/exec/conditions.hpp"
#include "cobol_fdw/query/repeats.hpp"

namespace cobol_fdw::pg {

// The conditions that the executor's own code must test, row by row.
struct ResidualConditions {
  std::span<const Condition> conditions;
  ExprContext* context = nullptr;
  Oid relation = InvalidOid;  // for tableoid
  // A barrier view hides a row whichever of its conditions rejects it, so there a bad value stops
  // the query only if no condition of the same level rejects its row.
  bool defers_errors = false;
  size_t memo_limit = 0;  // the memory in which each condition may remember its verdicts
};

// Hands a scan's rows to a slot, one at a time.
class RowPass {
 public:
  RowPass(scan::Scan& scan, scan::ScanCounters& counters, const std::vector<size_t>& columns,
          const ResidualConditions& residual, const Destination& destination);

  // Forgets the rows that are left of the current batch.
  void discard_batch() { row_ = rows_.size(); }

  // Returns false at the end. The slot must be empty, and NULL in the columns that are not read.
  bool next(TupleTableSlot* slot) {
    do {
      if (row_ == rows_.size() && !read_batch()) return false;
    } while (!tests_.empty() && !find_passing_row(slot));
    if (row_ >= window_end_) read_window();
    output_.store(row_++ - window_start_, slot);
    ExecStoreVirtualTuple(slot);
    return true;
  }

 private:
  struct Test {
    ColumnSet columns;
    ExprState* state;
    int level;

    // The executor is asked once for each distinct input, when the first row that has it comes.
    enum class Verdict : uint8_t { Unknown, Fails, Passes };
    std::vector<size_t> inputs;  // none where it must be asked for every row
    query::Repeats repeats;
    std::span<const uint32_t> numbers = {};  // by row; empty where the inputs do not repeat
    std::vector<Verdict> verdicts = {};      // by number

    Verdict verdict(size_t row) const {
      return numbers.empty() ? Verdict::Unknown : verdicts[numbers[row]];
    }
  };

  static std::vector<Test> make_tests(scan::Scan& scan, const ResidualConditions& residual,
                                      const Destination& destination);
  bool read_batch();
  bool find_passing_row(TupleTableSlot* slot);
  bool passes(TupleTableSlot* slot);
  void read_window();

  scan::Scan& scan_;
  scan::ScanCounters& counters_;
  ResidualConditions residual_;
  std::set<size_t> tested_columns_;
  std::vector<Test> tests_;
  ColumnSet output_;  // less the columns of the tests, which are in the slot by then

  scan::Rows rows_;
  size_t row_ = 0;
  size_t window_start_ = 0;  // the rows for which the output has been read
  size_t window_end_ = 0;
  uint64_t rows_tested_ = 0;
  uint64_t rows_passed_ = 0;
};

}  // namespace cobol_fdw::pg
