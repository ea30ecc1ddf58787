#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cobol_fdw/scan/record_store.hpp"
#include "cobol_fdw/scan/views.hpp"

namespace cobol_fdw::scan {

// One view of the option `parent`. Its records are copied to a frame of their own, since the latest
// may be from an earlier batch.
class Ancestor {
 public:
  // Record 0 of that frame is empty, and is the parent of records that have none.
  static constexpr uint32_t kNone = 0;

  Ancestor(Frame& children, const layout::Item& view);

  void forget() { latest_ = kNone; }

  // Takes in the batch that the children's frame now has. A parent is forgotten at the records
  // that are set in `clears`, to which its own are added for the parents inside it.
  void track(std::vector<uint8_t>& clears);

  Frame& frame() { return parents_; }
  uint32_t parent_of(size_t record) const { return parent_of_[record]; }

  // For each row, its parent as a row of frame().
  Rows parents_of(const Rows& rows, RowBuffer& buffer) const;

 private:
  uint32_t keep(const Frame& frame, size_t record);

  Frame& children_;
  Frame parents_;
  ViewGuard guard_;
  uint32_t latest_ = kNone;
  std::vector<uint32_t> parent_of_;
  RecordStore store_;
  RecordStore previous_store_;  // from which the latest parent is carried over
};

}  // namespace cobol_fdw::scan
