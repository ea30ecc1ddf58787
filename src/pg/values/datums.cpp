#include "cobol_fdw/pg/values/datums.hpp"

#include "cobol_fdw/decode/words.hpp"
#include "cobol_fdw/pg/server/settings.hpp"

namespace cobol_fdw::pg {

using decode::Form;
using layout::TypeKind;

static_assert(sizeof(Datum) == sizeof(int64_t), "cobol_fdw needs a 64-bit server");
static_assert(decode::kTextHeaderSize == VARHDRSZ);

decode::NumericFormat numeric_format(const layout::ColumnType& type, int scale) {
  const bool is_declared = type.kind == TypeKind::Numeric && type.precision;
  return {scale, is_declared ? std::max(type.scale, 0) : scale};
}

// NULLs are converted like values, which is cheaper than telling them apart.
DatumColumn DatumMaker::make(decode::Values& values, TypeKind kind, int display_scale) {
  const size_t count = values.count;
  const bool is_numeric = kind == TypeKind::Numeric;
  if (values.form == Form::Opaque || (values.form == Form::Integer && !is_numeric)) {
    // The Datum of an integer of any width is that integer.
    return {reinterpret_cast<const Datum*>(values.integers.data()), values.status.data()};
  }

  if (datums_.size() < count) datums_.resize(count);
  const auto convert = [&](const auto& from, auto to_datum) {
    std::transform(from.begin(), from.begin() + count, datums_.begin(), to_datum);
  };
  if (values.form == Form::Text) {
    make_texts(values);
  } else if (values.form == Form::Float && kind == TypeKind::Real) {
    convert(values.floats, [](double value) { return Float4GetDatum(static_cast<float>(value)); });
  } else if (values.form == Form::Float) {
    convert(values.floats, [](double value) { return Float8GetDatum(value); });
  } else if (values.form == Form::Wide) {
    make_numerics<Int128>({values.wides.data(), count}, {values.scale, display_scale});
  } else {
    make_numerics<int64_t>({values.integers.data(), count}, {values.scale, display_scale});
  }
  return {datums_.data(), values.status.data()};
}

void DatumMaker::make_texts(decode::Values& values) {
  char* const heap = values.heap.data();
  const decode::TextSpan* const texts = values.texts.data();
  Datum* const datums = datums_.data();
  if (values.has_headers) {
    const Datum first = PointerGetDatum(heap) - VARHDRSZ;
    for (size_t row = 0, count = values.count; row < count; ++row)
      datums[row] = first + texts[row].offset;
    return;
  }
  // A NULL has no room for a header, so its offset wraps around and leads to the heap's margin.
  const size_t margin = TYPEALIGN_DOWN(VARHDRSZ, values.heap.size() - VARHDRSZ);
#pragma GCC unroll 4
  for (size_t row = 0, count = values.count; row < count; ++row) {
    const decode::TextSpan text = texts[row];
    char* const start = heap + std::min(size_t{text.offset} - VARHDRSZ, margin);
    SET_VARSIZE(start, VARHDRSZ + text.size);
    datums[row] = PointerGetDatum(start);
  }
}

template <typename Number>
void DatumMaker::make_numerics(std::span<const Number> numbers,
                               const decode::NumericFormat& format) {
  const size_t room = (numbers.size() + decode::kMaxLanes) * decode::kMaxNumericBytes;
  if (numerics_size_ < room) {
    numerics_ = std::make_unique_for_overwrite<char[]>(room);
    numerics_size_ = room;
  }
  const bool uses_kernel = chosen_kernels() == decode::Kernels::Vector;

  char* next = numerics_.get();
  Datum* datum = datums_.data();
  for (size_t first = 0; first < numbers.size(); first += decode::kBlockRows) {
    const auto block = decode::block_at(numbers, first);
    size_t distance = uses_kernel ? decode::write_numeric_block(format, block, next) : 0;
    if (distance == 0) {
      distance = decode::kMaxNumericBytes;
      for (size_t i = 0; i < block.size(); ++i)
        decode::write_numeric(format, block[i], next + i * distance);
    }
    for (size_t i = 0; i < block.size(); ++i, next += distance) *datum++ = PointerGetDatum(next);
  }
}

}  // namespace cobol_fdw::pg
