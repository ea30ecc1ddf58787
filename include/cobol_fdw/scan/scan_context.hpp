#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "cobol_fdw/scan/errors/control_totals.hpp"
#include "cobol_fdw/scan/errors/error_policy.hpp"
#include "cobol_fdw/scan/host.hpp"
#include "cobol_fdw/scan/record_batch.hpp"
#include "cobol_fdw/scan/rules/parent_tracker.hpp"

namespace cobol_fdw::scan {

// All that the readers of a scan's columns share.
struct ScanContext {
  ScanContext(const table::Table& scanned, Host& server, decode::Kernels kernels);

  // Has the next input's control totals checked, if the table has any.
  void check_control(const InputOptions& input, const std::vector<storage::Object>& files);

  // Makes a batch the current one. It must follow the last unless it opens a file.
  void load(const records::Batch& raw, std::string_view file, bool opens_file);

  // These throw if reject_limit has been passed or a control total is broken. They wait until the
  // rows have been used, since a bad value among those explains more.
  void finish_batch();
  void finish_input();

  bool is_bad_parent(size_t record) {
    return batch.is_bad_record(record) && parents.is_parent(record);
  }

  const table::Table& table;
  Host& host;
  RecordBatch batch;
  ParentTracker parents;
  RejectLimit reject_limit;
  std::optional<ControlTotals> control;
};

}  // namespace cobol_fdw::scan
