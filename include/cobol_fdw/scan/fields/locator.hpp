#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "cobol_fdw/decode/values.hpp"
#include "cobol_fdw/layout/address.hpp"
#include "cobol_fdw/scan/fields/presence.hpp"
#include "cobol_fdw/scan/record_batch.hpp"

namespace cobol_fdw::scan {

class TrackedParent;

// Bytes of a record and how to read them: an occurrence of an item, or a part of one.
struct Place {
  layout::Address address;
  layout::Field field;
  uint32_t displacement = 0;
  TrackedParent* parent =
      nullptr;  // if set, it is in that view's latest record before each row's own
  bool obeys_null_indicator = true;
  // The rows are elements that have been measured, even if their table has since proved bad.
  bool trusts_rows = false;
  bool is_storage = false;  // it keeps its size, whatever its item leaves unused
};

// All the bytes of the views of a storage, for rows with a subscript for each table around it.
Place place_of_storage(const layout::Item& storage);

// Whether no subscript, counter or null indicator has a say in where an item is, or how long.
inline bool has_fixed_place(const layout::Item& item) {
  return item.occurs_item == nullptr && item.ends_with == nullptr && item.slides_with == nullptr &&
         item.null_indicator == nullptr;
}

// Whether a field that is cut short still has a value.
inline bool may_be_short(const layout::Field& field) {
  return field.is_text() || field.kind == layout::FieldKind::Raw;
}

// A counter that is bad, in one slot of its extent.
struct BadCounter {
  const OccursCounts* extent = nullptr;
  uint32_t slot = 0;

  explicit operator bool() const { return extent != nullptr; }

  // As the reason why another field cannot be read.
  BadValue describe() const;
};

// Finds a place in each row, or why it is not there.
class Locator {
 public:
  Locator(RecordBatch& frame, const Place& place);

  // Rows that are not wanted count as absent; an empty mask wants them all. `lengths`, if given,
  // are those of a VARCHAR.
  void locate(const Rows& rows, Mask wanted, const decode::Values* lengths = nullptr);

  // Of the rows in which the field is present.
  const decode::Cells& cells() const { return cells_; }
  bool is_everywhere() const { return cells_.offsets.size() == rows_.size(); }

  // Unless the field is present everywhere.
  std::span<const decode::Status> status() const {
    return {presence_->status.data(), rows_.size()};
  }
  std::span<const uint32_t> present() const { return {presence_->rows.data(), presence_->count}; }

  decode::Status status_of(size_t row) const {
    return is_everywhere() ? decode::Status::Ok : presence_->status[row];
  }

  const Rows& rows() const { return rows_; }
  uint32_t position(size_t row) const;
  uint32_t size(size_t row) const { return is_whole_ ? place_.field.size : sizes_[row]; }
  Bytes bytes(size_t row) const;  // as many as the record has

  // The row's slot in the extents of its innermost uneven table's members, if the field is present.
  uint32_t slot(size_t row) const { return is_whole_ ? rows_.records[row] : slots_[row]; }

  // For a row whose status is BadCounter.
  BadCounter culprit(size_t row) const { return bad_counters_[row]; }

 private:
  Mask without_nulls(Mask wanted);
  bool is_surely_whole();
  void locate_whole(Mask wanted);
  void adopt(const Presence& presence);
  void follow_table(size_t level);
  void follow_shift();
  void mark_bad_counters(const OccursCounts& extent);
  void limit_to(const decode::Values& lengths);
  void mark_past_end();
  void mark_lost_indicators();
  void gather();

  RecordBatch& frame_;
  Place place_;
  std::vector<const layout::Item*> tables_;
  uint32_t offset_;
  bool has_fixed_size_;  // unless the record is short
  std::unique_ptr<Locator> indicator_;

  // The place has a fixed size, and is at most shifted as a whole or counted by one counter.
  bool is_rigid_;
  uint32_t furthest_end_;
  const layout::Item* counted_table_ = nullptr;  // the outermost table, if it is that one
  bool is_whole_ = false;  // in the last call, every row had all of the field or none
  const OccursCounts* whole_shift_ = nullptr;  // by which it was then moved

  Rows rows_;
  RowBuffer parent_rows_;
  decode::Cells cells_;
  const Presence* presence_ = nullptr;  // its own, or one that an element's fields share
  Presence own_;
  std::vector<uint8_t> not_null_;
  std::span<const uint32_t> slots_;
  std::vector<uint32_t> element_slots_;
  std::vector<uint32_t> positions_;
  std::vector<uint32_t> sizes_;
  std::vector<BadCounter> bad_counters_;
  std::vector<uint32_t> cell_sizes_;
};

}  // namespace cobol_fdw::scan
