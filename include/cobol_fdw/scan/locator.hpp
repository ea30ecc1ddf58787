#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cobol_fdw/decode/values.hpp"
#include "cobol_fdw/layout/address.hpp"
#include "cobol_fdw/scan/frame.hpp"

namespace cobol_fdw::scan {

// Bytes of a record and how to read them: an occurrence of an item, or a part of one.
struct Place {
  layout::Address address;
  layout::Field field;
  uint32_t displacement = 0;
};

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

  // For each row, unless the field is present everywhere: Ok, Null where it is absent, or a fault.
  std::span<const decode::Status> status() const { return {status_.data(), rows_.size()}; }

  const Rows& rows() const { return rows_; }
  uint32_t position(size_t row) const { return is_in_place_ ? offset_ : positions_[row]; }
  Bytes bytes(size_t row) const;  // as many as the record has

  // For a row whose status is BadCounter.
  const Extent& culprit(size_t row) const;

 private:
  void follow_tables();
  void follow_shift();
  void limit_to(const decode::Values& lengths);
  void gather();

  Frame& frame_;
  Place place_;
  std::vector<const layout::Item*> tables_;
  uint32_t offset_;
  bool is_static_;            // the place is the same in every row
  bool has_fixed_size_;       // unless the record is short
  bool is_in_place_ = false;  // and every row of the last call had all of it

  Rows rows_;
  decode::Cells cells_;
  std::vector<decode::Status> status_;
  std::vector<uint32_t> positions_;
  std::vector<uint32_t> sizes_;
  std::vector<uint32_t> cell_offsets_;
  std::vector<uint32_t> cell_sizes_;
};

}  // namespace cobol_fdw::scan
