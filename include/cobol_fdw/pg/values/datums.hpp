#pragma once

#include <memory>
#include <vector>

#include "cobol_fdw/decode/stored_numeric.hpp"
#include "cobol_fdw/decode/values.hpp"
#include "cobol_fdw/layout/field.hpp"
#include "cobol_fdw/pg/server/postgres.hpp"

namespace cobol_fdw::pg {

// For a numeric column whose values have this scale.
decode::NumericFormat numeric_format(const layout::ColumnType& type, int scale);

// One column of a batch as the executor takes it.
struct DatumColumn {
  const Datum* values = nullptr;
  const decode::Status* status = nullptr;

  NullableDatum operator[](size_t row) const {
    return {values[row], status[row] != decode::Status::Ok};
  }
};

// Makes Datums, which last until its next call or until the values are decoded again.
class DatumMaker {
 public:
  DatumColumn make(decode::Values& values, layout::TypeKind kind, int display_scale);
  DatumColumn make(decode::Values& values, const layout::ColumnType& type) {
    return make(values, type.kind, numeric_format(type, values.scale).display_scale);
  }

 private:
  void make_texts(decode::Values& values);
  template <typename Number>
  void make_numerics(std::span<const Number> numbers, const decode::NumericFormat& format);

  std::vector<Datum> datums_;
  std::unique_ptr<char[]> numerics_;  // most of it is never touched
  size_t numerics_size_ = 0;
};

}  // namespace cobol_fdw::pg
