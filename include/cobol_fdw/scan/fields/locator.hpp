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
struct FieldRef {
  layout::Address address;
  layout::Field field;
  uint32_t displacement = 0;
  TrackedParent* parent = nullptr;  // for OF PARENT: the parent whose record has it
  bool obeys_null_indicator = true;
  // The rows are elements that are known to exist, even if their counter has since proved bad.
  bool trusts_rows = false;
  bool is_storage = false;  // a storage keeps its full size in every record
};

// All the bytes of a storage's views, for rows with a subscript for each OCCURS around it.
FieldRef ref_to_storage(const layout::Item& storage);

// Whether no subscript, counter or null indicator has a say in where an item is, or how long.
inline bool has_fixed_place(const layout::Item& item) {
  return item.occurs_item == nullptr && item.ends_with == nullptr && item.slides_with == nullptr &&
         item.null_indicator == nullptr;
}

// Whether a field that is cut short still has a value.
inline bool may_be_short(const layout::Field& field) {
  return field.is_text() || field.kind == layout::FieldKind::Raw;
}

// Points to a bad counter by its slot in an OccursCounts.
struct BadCounter {
  const OccursCounts* counts = nullptr;
  uint32_t slot = 0;

  explicit operator bool() const { return counts != nullptr; }

  // Describes the counter as the reason why another field cannot be read.
  BadValue describe() const;
};

// Finds where a field is in each row, or why it is not there. Its results last until the next
// locate(), and only while the same batch is loaded.
class Locator {
 public:
  Locator(RecordBatch& batch, const FieldRef& ref);

  // Rows that are not wanted count as absent; an empty mask wants them all. `lengths`, if given,
  // are those of a VARCHAR.
  void locate(const Rows& rows, Mask wanted, const decode::Values* lengths = nullptr);

  // The field's bytes in the rows that have it.
  const decode::Cells& cells() const { return cells_; }
  // For assertions. Decoders read up to kBufferMargin past a cell, so it must be within its record.
  bool cells_lie_in_records() const;

  bool is_everywhere() const { return cells_.offsets.size() == rows_.size(); }

  // These two may be called only if is_everywhere() is false.
  std::span<const decode::Status> status() const {
    return {presence_->status.data(), rows_.size()};
  }
  std::span<const uint32_t> present() const { return {presence_->rows.data(), presence_->count}; }

  decode::Status status_of(size_t row) const {
    return is_everywhere() ? decode::Status::Ok : presence_->status[row];
  }

  const Rows& rows() const { return rows_; }
  uint32_t position(size_t row) const;
  uint32_t size(size_t row) const { return is_whole_ ? ref_.field.size : sizes_[row]; }
  Bytes bytes(size_t row) const;  // as many as the record has

  // The row's slot in the OccursCounts of the items beside the field, if the field is present.
  uint32_t slot(size_t row) const { return is_whole_ ? rows_.records[row] : slots_[row]; }

  // For a row whose status is BadCounter.
  BadCounter bad_counter(size_t row) const { return bad_counters_[row]; }

 private:
  Mask without_nulls(Mask wanted);
  bool is_surely_whole();
  void locate_whole(Mask wanted);
  void adopt(const Presence& presence);
  void follow_occurs(size_t level);
  void follow_shift();
  void mark_bad_counters(const OccursCounts& counts);
  void limit_to(const decode::Values& lengths);
  void mark_past_end();
  void mark_lost_indicators();
  void gather();

  RecordBatch& batch_;
  FieldRef ref_;
  std::vector<const layout::Item*> occurs_items_;
  uint32_t offset_;
  bool has_fixed_size_;  // unless the record is short
  std::unique_ptr<Locator> indicator_;

  // The field has a fixed size, and at most one counter moves it or says whether it is there.
  bool is_rigid_;
  uint32_t furthest_end_;
  const layout::Item* counted_item_ =
      nullptr;             // the outermost OCCURS item, if that has the counter
  bool is_whole_ = false;  // in the last call, every row had all of the field or none
  const OccursCounts* whole_shift_ = nullptr;  // what moved the field in that call

  Rows rows_;
  RowBuffer parent_rows_;
  decode::Cells cells_;
  const Presence* presence_ = nullptr;  // own_, or one that an element's fields share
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
