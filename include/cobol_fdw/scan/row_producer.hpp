#pragma once

#include <optional>
#include <vector>

#include "cobol_fdw/base/held_error.hpp"
#include "cobol_fdw/scan/errors/auditor.hpp"
#include "cobol_fdw/scan/errors/error_policy.hpp"
#include "cobol_fdw/scan/fields/unnester.hpp"
#include "cobol_fdw/scan/input.hpp"
#include "cobol_fdw/scan/rules/layout_filter.hpp"
#include "cobol_fdw/scan/scan_context.hpp"

namespace cobol_fdw::scan {

// Loads an input's records into a context's batch, at most `most_records` at a time.
class RecordLoader {
 public:
  RecordLoader(ScanContext& context, size_t most_records)
      : context_(context), most_records_(most_records) {}

  void open(OpenInput opened);
  const OpenInput& opened() const { return input_; }

  // Loads the next records, and returns those that are the scan's own, which may be none. Returns
  // nothing at the end.
  std::optional<Rows> load();

 private:
  ScanContext& context_;
  size_t most_records_;
  OpenInput input_;
  const records::Batch* raw_ = nullptr;
  size_t raw_used_ = 0;
  std::optional<size_t> file_;
};

// Turns records into a table's rows, before any of the query's conditions: it applies `rules`,
// `layout` and `unnest`, and deals with records that are bad as a whole.
class RowProducer {
 public:
  RowProducer(ScanContext& context, ScanCounters& counters, size_t most_rows);

  void open(OpenInput opened);
  const OpenInput& opened() const { return loader_.opened(); }

  // Returns the next rows, which may be none, or nothing at the end. An error is thrown only after
  // the rows before it have been returned.
  std::optional<Rows> next();

 private:
  Rows select(const Rows& rows, LayoutFilter& filter, RowBuffer& buffer);
  Rows check_parents(const Rows& records);
  Rows check_records(const Rows& records);
  Rows drop_bad_records(const Rows& records);
  void start_unnesting(const Rows& records);
  Rows stop_at(const Rows& rows, size_t row, const BadValue& value);

  ScanContext& context_;
  RecordBatch& batch_;
  ScanCounters& counters_;
  size_t most_rows_;
  ErrorPolicy policy_;

  RecordLoader loader_;
  LayoutFilter record_filter_;
  std::optional<RecordAuditor> auditor_;
  std::optional<Unnester> unnester_;

  HeldError error_;
  std::vector<uint8_t> mask_;
  RowBuffer records_;
  RowBuffer elements_;
};

// Whether every record is one row, whatever it holds.
bool has_row_for_each_record(const table::Table& table);

// How many rows to work on at a time, so that the values of these columns stay in the CPU's cache.
size_t rows_per_batch(const table::Table& table, const std::vector<size_t>& columns);

}  // namespace cobol_fdw::scan
