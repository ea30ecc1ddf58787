#pragma once

#include <vector>

#include "cobol_fdw/decode/values.hpp"
#include "cobol_fdw/layout/field.hpp"
#include "cobol_fdw/pg/server/postgres.hpp"

namespace cobol_fdw::pg {

// The number of decimal places that a numeric column shows for values of this scale.
int display_scale(const layout::ColumnType& type, int scale);

// A batch of values as the executor takes them. They are made a column at a time and kept row by
// row, so that a row is quick to copy. They last as long as the values that they were made from.
class Datums {
 public:
  void reset(size_t row_count, size_t column_count);
  void set_column(size_t column, decode::Values& values, const layout::ColumnType& type);

  const Datum* values(size_t row) const { return values_.data() + row * width_; }
  const bool* nulls(size_t row) const {
    return reinterpret_cast<const bool*>(nulls_.data() + row * width_);
  }

 private:
  template <typename Make>
  void fill(size_t column, const decode::Values& values, Make make);
  void set_numerics(size_t column, const decode::Values& values, const layout::ColumnType& type);

  size_t width_ = 0;
  std::vector<Datum> values_;
  std::vector<uint8_t> nulls_;
  std::vector<std::vector<char>> numerics_;  // by column
  std::vector<uint32_t> present_;
};

}  // namespace cobol_fdw::pg
