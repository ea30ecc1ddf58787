#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "cobol_fdw/decode/values.hpp"
#include "cobol_fdw/layout/address.hpp"
#include "cobol_fdw/scan/fields/locator.hpp"

namespace cobol_fdw::scan {

// Makes a row of each element in use, for the OCCURS items that an address gives no subscript. It
// serves both `unnest` and arrays.
class Expansion {
 public:
  // An array must be a rectangle. Where elements hold different numbers of inner elements, it is
  // filled out with rows in which every field is absent.
  enum class Filling { None, Rectangle };
  Expansion(RecordBatch& batch, const layout::Address& address,
            Filling filling = Filling::Rectangle);

  // An empty mask wants all rows.
  void start(const Rows& rows, Mask wanted);

  // The next elements in storage order, each with all its subscripts, or none at the end.
  Rows next(size_t most);

  // These describe the rows given to start(). Only those whose status is Ok have elements.
  decode::Status status(size_t row) const { return status_[row]; }
  std::span<const decode::Status> statuses() const { return status_; }
  size_t element_count(size_t row) const { return element_counts_[row]; }  // with any filling
  std::span<const uint32_t> dimensions(size_t row) const {
    return {dimensions_.data() + row * free_levels_, free_levels_};
  }
  BadCounter bad_counter(size_t row) const {
    return is_fault(status_[row]) ? bad_counters_[row] : BadCounter();
  }

 private:
  // One occurrence of an OCCURS item in a row. There is one for each element of the uneven items
  // around it.
  struct Instance {
    uint32_t row;
    uint32_t slot;
  };

  void measure_level(size_t level);
  bool is_in_use(const Rows& elements, size_t element) const;
  Rows next_with_filling(size_t most);
  void append_elements(size_t first, size_t count);

  RecordBatch& batch_;
  layout::Address address_;
  std::vector<const layout::Item*> occurs_items_;
  size_t free_levels_;
  bool drops_filling_;

  Rows rows_;
  std::vector<decode::Status> status_;
  std::vector<uint32_t> element_counts_;
  std::vector<uint32_t> dimensions_;
  std::vector<BadCounter> bad_counters_;
  std::vector<Instance> instances_;
  std::vector<Instance> inner_instances_;
  std::vector<uint8_t> in_use_;
  size_t row_ = 0;      // the row of the next element
  size_t element_ = 0;  // that element's number in its row
  size_t remaining_ = 0;
  RowBuffer elements_;
};

}  // namespace cobol_fdw::scan
