#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cobol_fdw/decode/values.hpp"
#include "cobol_fdw/layout/address.hpp"
#include "cobol_fdw/scan/frame.hpp"
#include "cobol_fdw/scan/presence.hpp"

namespace cobol_fdw::scan {

// Bytes of a record and how to read them: an occurrence of an item, or a part of one.
struct Place {
  layout::Address address;
  layout::Field field;
  uint32_t displacement = 0;
};

// Whether no subscript or counter has a say in where an item is, or how long.
inline bool has_fixed_place(const layout::Item& item) {
  return item.table == nullptr && item.ends_with == nullptr && item.slides_with == nullptr;
}

// Finds a place in each row, or why it is not there.
class Locator {
 public:
  Locator(Frame& frame, const Place& place);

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

  const Rows& rows() const { return rows_; }
  uint32_t position(size_t row) const;
  Bytes bytes(size_t row) const;  // as many as the record has

  // For a row whose status is BadCounter.
  const Extent& culprit(size_t row) const;

 private:
  bool is_surely_whole();
  void locate_whole(Mask wanted);
  void adopt(const Presence& presence);
  void follow_tables();
  void follow_shift();
  void limit_to(const decode::Values& lengths);
  void gather();

  Frame& frame_;
  Place place_;
  std::vector<const layout::Item*> tables_;
  uint32_t offset_;
  bool has_fixed_size_;  // unless the record is short

  // No counter moves the place or changes its size, though one may say that it is not there.
  bool is_rigid_;
  uint32_t furthest_end_;
  const layout::Item* counted_table_ = nullptr;  // the outermost table, if it is that one
  bool is_whole_ = false;  // in the last call, every row had all of the field or none

  Rows rows_;
  decode::Cells cells_;
  const Presence* presence_ = nullptr;  // its own, or one that an element's fields share
  Presence own_;
  std::vector<uint32_t> positions_;
  std::vector<uint32_t> sizes_;

  std::vector<uint32_t> cell_sizes_;
};

}  // namespace cobol_fdw::scan
