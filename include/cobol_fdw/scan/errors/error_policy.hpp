#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "cobol_fdw/scan/record_batch.hpp"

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

// The option reject_limit. The steps of a scan find a batch's bad records in no common order, so
// they only note them. The scan then fails at the same row whatever the size of a batch.
class RejectLimit {
 public:
  explicit RejectLimit(const RecordBatch& batch);

  bool is_set() const { return limit_.has_value(); }
  void restart();

  // A record of the current batch counts once, however many bad values it has.
  void note(size_t record);
  bool has_notes() const { return noted_ > 0; }

  // Throws if this record, with those before it, has passed the limit.
  void check_through(size_t record) const;
  void finish_batch();

  // In a parallel scan, this adds to the count that the processes share, and returns it.
  std::function<uint64_t(uint64_t)> add_to_shared;

 private:
  const RecordBatch& batch_;
  std::optional<uint64_t> limit_;
  uint64_t earlier_ = 0;  // in other batches
  uint64_t noted_ = 0;
  std::vector<uint8_t> is_noted_;  // by record; empty while none is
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

  ErrorPolicy(const table::Table& table, ScanCounters& counters, RejectLimit& limit)
      : on_error_(table.options().on_error), counters_(&counters), limit_(&limit) {}

  bool stops_at(Problem problem) const;
  void count(Problem problem, size_t record, uint64_t times = 1);
  const RejectLimit& limit() const { return *limit_; }

  // Whether records with a bad value are dropped, which takes checking all of their columns.
  static bool skips_bad_records(const table::Table& table);

  // Whether a scan for these columns decodes all others too, to find their bad values.
  static bool checks_every_column(const table::Table& table, std::span<const size_t> columns);

 private:
  OnError on_error_;
  ScanCounters* counters_;
  RejectLimit* limit_;
};

}  // namespace cobol_fdw::scan
