#pragma once

#include <vector>

#include "cobol_fdw/decode/values.hpp"
#include "cobol_fdw/layout/field.hpp"
#include "cobol_fdw/pg/server/postgres.hpp"

namespace cobol_fdw::pg {

// The number of decimal places that a numeric column shows for values of this scale.
int display_scale(const layout::ColumnType& type, int scale);

// A batch of values as the executor takes them. They last as long as those values, or until the
// next batch.
class Datums {
 public:
  void make(decode::Values& values, const layout::ColumnType& type);

  const Datum* values() const { return values_; }
  const bool* nulls() const { return reinterpret_cast<const bool*>(nulls_.data()); }

 private:
  void make_numerics(const decode::Values& values, const layout::ColumnType& type);
  void make_texts(decode::Values& values);

  const Datum* values_ = nullptr;
  std::vector<Datum> own_values_;
  std::vector<uint8_t> nulls_;
  std::vector<char> numerics_;
};

}  // namespace cobol_fdw::pg
