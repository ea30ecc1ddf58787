#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "cobol_fdw/scan/filter_cache.hpp"
#include "cobol_fdw/scan/record_store.hpp"
#include "cobol_fdw/scan/row_producer.hpp"
#include "cobol_fdw/scan/sql_filter.hpp"
#include "cobol_fdw/scan/stage.hpp"

namespace cobol_fdw::scan {

// Reads a table a batch at a time, and keeps the rows that pass its filters. The caller reads the
// columns that it wants for those rows through stages of its own.
class Scan {
 public:
  // `columns` are all that filters and stages will use.
  Scan(const table::Table& table, Host& host, decode::Kernels kernels, ScanCounters& counters,
       const std::vector<size_t>& columns);

  const table::Table& table() const { return context_.table; }
  ScanContext& context() { return context_; }
  ColumnReader& column(size_t index) const { return *readers_[index]; }

  // Filters and stages must be added in the order in which a row meets them.
  void add_filter(const std::vector<size_t>& columns, FilterPtr filter, SqlFilter::Traits traits);
  Stage add_stage(const std::vector<size_t>& columns);

  void open(OpenInput opened);
  const records::Reader& reader() const { return *producer_.opened().reader; }

  // The next rows, or none at the end. They last until the next call.
  Rows next();

  // Counts the remaining rows and skips them, if that can be done without reading them.
  std::optional<uint64_t> count_unread();

  // Called after each batch of records, whether or not any of its rows pass.
  std::function<void()> on_batch;

  // Whether the rows before an error are returned before it is thrown. A process of a parallel scan
  // must not hold an error back, since the others may be waiting for it.
  bool holds_errors_back = true;

 private:
  // Filters that follow one another, of which only the first needs further columns.
  struct FilterStep {
    Stage stage;
    std::vector<size_t> columns;
    std::vector<FilterPtr> filters;
    std::unique_ptr<FilterCache> cache;
  };

  std::optional<Rows> filter_batch();
  Rows apply(FilterStep& step, const Rows& all_rows);
  bool are_sparse(const Rows& rows) const;
  Rows gather_sparse(Rows rows);

  ScanContext context_;
  ScanCounters& counters_;
  size_t most_rows_;
  RowProducer producer_;
  std::vector<std::unique_ptr<ColumnReader>> readers_;  // by column; null if it is not used
  std::vector<bool> is_staged_;                         // by column
  std::vector<FilterStep> steps_;
  HeldError error_;
  std::vector<uint8_t> mask_;
  std::vector<uint8_t> next_mask_;
  RowBuffer passed_;
  uint64_t batches_read_ = 0;
  RecordStore gathered_;
};

}  // namespace cobol_fdw::scan
