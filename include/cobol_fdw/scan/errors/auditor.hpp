#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "cobol_fdw/scan/fields/column_reader.hpp"
#include "cobol_fdw/scan/fields/unnester.hpp"

// Finding every bad value among a table's columns, whichever of them a query reads: for on_error
// 'skip', the errors column and cobol_check.
namespace cobol_fdw::scan {

using Listener = std::function<void(const BadValue&)>;

// Whether a value that breaks its column's NOT NULL or domain counts as bad. In a query it is an
// error whatever on_error says.
enum class Constraints { Ignored, Checked };

class RowAuditor {
 public:
  RowAuditor(ScanContext& context, Constraints constraints,
             const std::function<bool(const table::Column&)>& covers);

  // Returns which rows have no bad value.
  Mask audit(const Rows& rows);

  // Reports each bad value of a row of the last audit once.
  void list(size_t row, const Listener& report) const;

 private:
  struct Audited {
    std::unique_ptr<ColumnReader> reader;
    std::vector<Violation> violations = {};  // in the order of their rows
  };

  void find_violations(Audited& column);

  ScanContext& context_;
  Constraints constraints_;
  std::vector<Audited> columns_;
  Rows rows_;
  std::vector<uint8_t> is_clean_;
};

// Finds the bad values of whole records, each of which `unnest` may make into many rows.
class RecordAuditor {
 public:
  RecordAuditor(ScanContext& context, size_t most_rows,
                Constraints constraints = Constraints::Ignored);

  // Returns which records have no bad value. A listener is told of each bad value once for each row
  // that shows it, in no particular order.
  Mask audit(const Rows& records, const Listener& report = nullptr);

 private:
  void audit_elements(const Rows& records, const Listener& report);

  size_t most_rows_;
  RowAuditor of_records_;
  RowAuditor of_elements_;
  std::optional<Unnester> unnester_;
  std::vector<uint8_t> is_clean_;
};

}  // namespace cobol_fdw::scan
