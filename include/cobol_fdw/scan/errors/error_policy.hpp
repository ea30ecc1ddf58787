#pragma once

#include <cstdint>
#include <span>

#include "cobol_fdw/table/table.hpp"

namespace cobol_fdw::scan {

// What a scan has met. These are plain numbers, so that workers can add theirs up.
struct ScanCounters {
  uint64_t records_read = 0;
  uint64_t records_rejected = 0;  // under on_error 'null' or 'skip'
  uint64_t values_nulled = 0;     // under on_error 'null'
  uint64_t view_values = 0;       // invalid in a view without a rule
  uint64_t rows_filtered = 0;     // by the query's conditions

  ScanCounters& operator+=(const ScanCounters& other);
};

// Says whether a problem in the data stops a scan, and counts those that do not. Nothing else reads
// the option on_error.
class ErrorPolicy {
 public:
  enum class Problem {
    BadValue,      // it becomes NULL
    ExcusedValue,  // it is in a view that may not be in use, so it always becomes NULL
    BadRecord,     // all its fields become NULL, or it is skipped
    NoRow,         // a record meets no rule, or the counter of `unnest` is bad; it is skipped
  };

  ErrorPolicy(const table::Table& table, ScanCounters& counters)
      : on_error_(table.options().on_error), counters_(&counters) {}

  bool stops_at(Problem problem) const;
  void count(Problem problem, uint64_t times = 1);

  // Whether records with a bad value are dropped, which takes checking all of their columns.
  static bool skips_bad_records(const table::Table& table);

  // Whether a scan for these columns decodes all others too, to find their bad values.
  static bool checks_every_column(const table::Table& table, std::span<const size_t> columns);

 private:
  OnError on_error_;
  ScanCounters* counters_;
};

}  // namespace cobol_fdw::scan
