#include "cobol_fdw/pg/exec/datums.hpp"

#include <utility>

#include "cobol_fdw/pg/exec/numeric.hpp"

namespace cobol_fdw::pg {

using decode::Form;
using layout::TypeKind;

static_assert(sizeof(Datum) == sizeof(int64_t), "cobol_fdw needs a 64-bit server");
static_assert(decode::kTextHeaderSize == VARHDRSZ);

int display_scale(const layout::ColumnType& type, int scale) {
  return type.kind == TypeKind::Numeric && type.precision ? std::max(type.scale, 0) : scale;
}

void Datums::reset(size_t row_count, size_t column_count) {
  width_ = column_count;
  if (values_.size() < row_count * width_) values_.resize(row_count * width_);
  nulls_.assign(row_count * width_, 0);
  numerics_.resize(width_);
}

// Listing the rows that are not NULL spares a branch that cannot be predicted.
template <typename Make>
void Datums::fill(size_t column, const decode::Values& values, Make make) {
  const size_t width = width_;
  const size_t count = values.count;
  if (count == 0) return;
  Datum* out = &values_[column];
  if (values.all_ok) {
#pragma GCC unroll 4
    for (size_t row = 0; row < count; ++row) out[row * width] = make(row);
    return;
  }

  if (present_.size() < count) present_.resize(count);
  uint32_t* present = present_.data();
  uint8_t* nulls = &nulls_[column];
  const decode::Status* status = values.status.data();
  size_t found = 0;

#pragma GCC unroll 4
  for (size_t row = 0; row < count; ++row) {
    const bool is_null = status[row] != decode::Status::Ok;
    nulls[row * width] = is_null;
    present[found] = row;
    found += !is_null;
  }

#pragma GCC unroll 4
  for (size_t i = 0; i < found; ++i) out[present[i] * width] = make(present[i]);
}

void Datums::set_column(size_t column, decode::Values& values, const layout::ColumnType& type) {
  if (values.form == Form::Text) {
    fill(column, values, [texts = values.texts.data(), heap = values.heap.data()](size_t row) {
      char* start = heap + texts[row].offset - VARHDRSZ;
      SET_VARSIZE(start, VARHDRSZ + texts[row].size);
      return PointerGetDatum(start);
    });
  } else if (values.form == Form::Float && type.kind == TypeKind::Real) {
    fill(column, values, [floats = values.floats.data()](size_t row) {
      return Float4GetDatum(static_cast<float>(floats[row]));
    });
  } else if (values.form == Form::Float) {
    fill(column, values,
         [floats = values.floats.data()](size_t row) { return Float8GetDatum(floats[row]); });
  } else if (values.form != Form::Opaque && type.kind == TypeKind::Numeric) {
    set_numerics(column, values, type);
  } else if (values.form == Form::Wide) {
    fill(column, values, [wides = values.wides.data()](size_t row) {
      return Int64GetDatum(static_cast<int64>(wides[row]));
    });
  } else {
    // The Datum of an integer of any width is that integer.
    fill(column, values,
         [integers = values.integers.data()](size_t row) { return Int64GetDatum(integers[row]); });
  }
}

// GCC would otherwise make a call for each value.
[[gnu::flatten]] void Datums::set_numerics(size_t column, const decode::Values& values,
                                           const layout::ColumnType& type) {
  std::vector<char>& room = numerics_[column];
  room.resize(std::max(room.size(), values.count * NumericWriter::kMostBytes));
  const NumericWriter writer(values.scale, display_scale(type, values.scale));
  const auto write_all = [&](const auto* numbers) {
    fill(column, values, [writer, numbers, next = room.data()](size_t row) mutable {
      return PointerGetDatum(std::exchange(next, writer.write(numbers[row], next)));
    });
  };
  if (values.form == Form::Wide) {
    write_all(values.wides.data());
  } else {
    write_all(values.integers.data());
  }
}

}  // namespace cobol_fdw::pg
