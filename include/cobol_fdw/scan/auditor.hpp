#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "cobol_fdw/scan/column_reader.hpp"
#include "cobol_fdw/scan/unnester.hpp"

// Finding every bad value among a table's columns, whichever of them a query reads: for on_error
// 'skip', the errors column and cobol_check.
namespace cobol_fdw::scan {

using Listener = std::function<void(const BadValue&)>;

class RowAuditor {
 public:
  RowAuditor(Workspace& workspace, const std::function<bool(const Column&)>& covers);

  // Returns which rows have no bad value.
  Mask audit(const Rows& rows);

  // The bad values of a row of the last audit, each once.
  void list(size_t row, const Listener& report) const;

 private:
  const Frame& frame_;
  std::vector<std::unique_ptr<ColumnReader>> readers_;
  Rows rows_;
  std::vector<uint8_t> is_clean_;
};

// The same for whole records, each of which `unnest` may make many rows.
class RecordAuditor {
 public:
  RecordAuditor(Workspace& workspace, size_t most_rows);

  // Returns which records have no bad value. With a listener, it is told of those that there are:
  // once for each row that shows them, and not in the order of their records.
  Mask audit(const Rows& records, const Listener& report = nullptr);

 private:
  void audit_elements(const Rows& records, const Listener& report);

  size_t most_rows_;
  RowAuditor of_records_;
  RowAuditor of_elements_;
  std::optional<Unnester> unnester_;
  std::vector<uint8_t> is_clean_;
};

// Of a record that is longer than its table allows.
BadValue describe_too_long(const Frame& frame, size_t record);

}  // namespace cobol_fdw::scan
