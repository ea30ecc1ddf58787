#pragma once

#include <deque>
#include <set>

#include "cobol_fdw/scan/errors/finding.hpp"
#include "cobol_fdw/scan/row_producer.hpp"

namespace cobol_fdw::scan {

// Finds all that is wrong with a table's files, whatever on_error says: each bad value once, broken
// control totals, and framing errors. It reads no further than it must for the next finding.
class TableCheck {
 public:
  TableCheck(const table::Table& table, Host& host, decode::Kernels kernels);

  // Starts on one of the files that some input options name. The findings of the last one must all
  // have been taken.
  void open(const InputOptions& input, const storage::Object& file);
  // Starts on records that are in no file, and so have no control totals.
  void open(OpenInput opened);

  // The findings come in the order of their records, and then there are none.
  std::optional<Finding> next();

 private:
  void load_batch();
  void check_record(size_t record);
  void add_once(const BadValue& value);
  void take_breaches(uint64_t last_record_number);

  size_t most_rows_;
  ScanContext context_;
  RecordLoader loader_;
  LayoutFilter filter_;
  RecordAuditor auditor_;

  bool is_at_end_ = true;
  Rows records_;
  size_t record_ = 0;
  std::span<const LayoutFilter::Selection> selections_;
  std::vector<uint8_t> is_clean_;
  std::deque<Finding> findings_;
  // A parent's bad value shows in all of the records beneath it.
  std::set<BadValue::Identity> in_last_record_;
  std::set<BadValue::Identity> in_this_record_;
};

}  // namespace cobol_fdw::scan
