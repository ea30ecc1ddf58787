#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "cobol_fdw/scan/record_store.hpp"
#include "cobol_fdw/scan/rules/redefines_guard.hpp"

namespace cobol_fdw::scan {

// One view of the option `parent`. Its records are copied to a batch of their own, since the latest
// may be from an earlier batch.
class TrackedParent {
 public:
  // Record 0 of batch() is empty, and is the parent of the records that have none.
  static constexpr uint32_t kNone = 0;

  TrackedParent(RecordBatch& children, const table::Parent& parent);

  RecordBatch& batch() { return parents_; }

  // Whether the view is among the parents of a record's view.
  bool serves(size_t record) const { return served_.empty() || served_[record] != 0; }

  // The latest parent, which may be the record itself.
  uint32_t parent_of(size_t record) const { return serves(record) ? latest_[record + 1] : kNone; }

  // The latest parent of each row, as a row of batch().
  Rows parents_of(const Rows& rows, RowBuffer& buffer) const;

  // The latest parent before each row's record, which is what rules read.
  Rows parents_before(const Rows& rows, RowBuffer& buffer) const;

 private:
  friend class ParentTracker;

  void start_batch(bool opens_file);
  bool find_own_records();
  void link(const TrackedParent* above);
  void find_served_records();

  template <typename ParentOf>
  Rows map_rows(const Rows& rows, RowBuffer& buffer, ParentOf parent_of) const;

  RecordBatch& children_;
  RecordBatch parents_;
  RedefinesGuard guard_;
  std::vector<RedefinesGuard> served_guards_;
  RecordStore store_;
  RecordStore previous_store_;  // from which the latest parent is carried over
  size_t carried_ = 0;          // how many of the store's records are from before the batch

  std::vector<uint8_t> is_own_;  // these three are by record
  std::vector<uint8_t> resets_;  // the record is of this view or one above, and so ends those below
  std::vector<uint8_t> served_;
  std::vector<uint32_t> latest_ = {kNone};  // before each record, and after the last
};

// Follows all of a table's parents from one batch of records to the next.
class ParentTracker {
 public:
  explicit ParentTracker(RecordBatch& batch);
  ParentTracker(const ParentTracker&) = delete;
  ParentTracker& operator=(const ParentTracker&) = delete;

  // Takes in the records now loaded. They must follow the last ones unless they open a file.
  void track(bool opens_file);

  bool empty() const { return parents_.empty(); }

  // The index is that of Shape::parents().
  TrackedParent& operator[](size_t index) const { return *parents_[index]; }

  // Whether a record is a parent of the table's rows, and not one of those rows.
  bool is_parent(size_t record) const;

  // The innermost of the parents of a record's view, if it has any.
  TrackedParent* innermost(size_t record) const;

 private:
  bool link_all();

  RecordBatch& batch_;
  std::vector<std::unique_ptr<TrackedParent>> parents_;
};

}  // namespace cobol_fdw::scan
