#pragma once

#include <optional>
#include <vector>

#include "cobol_fdw/scan/auditor.hpp"
#include "cobol_fdw/scan/input.hpp"
#include "cobol_fdw/scan/layout_filter.hpp"
#include "cobol_fdw/scan/unnester.hpp"
#include "cobol_fdw/scan/workspace.hpp"

namespace cobol_fdw::scan {

// Loads a feed's records into a workspace, no more than so many at a time.
class RecordLoader {
 public:
  RecordLoader(Workspace& workspace, size_t most_records)
      : workspace_(workspace), most_records_(most_records) {}

  void open(Feed feed);
  const Feed& feed() const { return feed_; }

  // The records now in the frame that are the scan's own, which may be none; nothing at the end.
  std::optional<Rows> load();

 private:
  Workspace& workspace_;
  size_t most_records_;
  Feed feed_;
  const records::Batch* batch_ = nullptr;
  size_t batch_used_ = 0;
  std::optional<size_t> file_;
};

// Turns records into a table's rows, before any of the query's conditions: it applies `rules`,
// `layout` and `unnest`, and deals with records that are bad as a whole.
class RowSource {
 public:
  RowSource(Workspace& workspace, Tally& tally, size_t most_rows);

  void open(Feed feed);
  const Feed& feed() const { return loader_.feed(); }

  // Some rows, which may be none, or nothing at the end. The rows before an error come first.
  std::optional<Rows> next();

 private:
  Rows select(const Rows& rows, LayoutFilter& filter, RowBuffer& buffer);
  Rows check_parents(const Rows& records);
  Rows check_records(const Rows& records);
  Rows drop_bad_records(const Rows& records);
  void start_unnesting(const Rows& records);
  Rows stop_at(const Rows& rows, size_t row, const BadValue& value);

  Workspace& workspace_;
  Frame& frame_;
  Tally& tally_;
  size_t most_rows_;
  OnError on_error_;

  RecordLoader loader_;
  LayoutFilter record_filter_;
  std::optional<RecordAuditor> auditor_;
  std::optional<Unnester> unnester_;

  std::optional<ValueError> pending_;
  std::vector<uint8_t> mask_;
  RowBuffer records_;
  RowBuffer elements_;
};

// How many rows to work on at a time, so that the values of these columns stay in the cache.
size_t rows_per_batch(const Table& table, const std::vector<size_t>& columns);

}  // namespace cobol_fdw::scan
