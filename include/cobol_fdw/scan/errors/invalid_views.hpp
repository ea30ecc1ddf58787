#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cobol_fdw/scan/rules/cobol_condition.hpp"

namespace cobol_fdw::scan {

// Finds the rows in which every view of a storage has an invalid field. Without rules, invalid
// bytes are excused as belonging to another view, but in these rows no view could own them.
class InvalidViews {
 public:
  InvalidViews(RecordBatch& batch, const layout::Item& storage);

  // False if some view takes any bytes, as one of plain text does in most code pages.
  bool are_possible() const { return test_ != nullptr; }

  // The rows have a subscript for each OCCURS around the storage.
  Mask test(const Rows& rows);

 private:
  enum class Finding : uint8_t { Unknown, SomeValid, AllInvalid };

  const RecordBatch& batch_;
  std::unique_ptr<CobolCondition> test_;
  // Kept by record for a storage outside any OCCURS, since each of its columns may ask.
  std::vector<Finding> findings_;
  uint64_t generation_ = 0;
  std::vector<uint8_t> mask_;
  RowBuffer unknown_;
};

}  // namespace cobol_fdw::scan
