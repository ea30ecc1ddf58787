#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "cobol_fdw/scan/host.hpp"
#include "cobol_fdw/scan/record_batch.hpp"
#include "cobol_fdw/scan/rules/parent_tracker.hpp"

namespace cobol_fdw::scan {

// All that the readers of a scan's columns share.
struct ScanContext {
  ScanContext(const table::Table& scanned, Host& server, decode::Kernels kernels);

  // Makes a batch the current one. It must follow the last unless it opens a file.
  void load(const records::Batch& raw, std::string_view file, bool opens_file);

  bool is_bad_parent(size_t record) {
    return batch.is_bad_record(record) && parents.is_parent(record);
  }

  const table::Table& table;
  Host& host;
  RecordBatch batch;
  ParentTracker parents;
};

}  // namespace cobol_fdw::scan
