#include "cobol_fdw/pg/exec/datums.hpp"

#include "cobol_fdw/pg/exec/numeric.hpp"

namespace cobol_fdw::pg {

using decode::Form;
using layout::TypeKind;

static_assert(sizeof(Datum) == sizeof(int64_t), "cobol_fdw needs a 64-bit server");
static_assert(decode::kTextHeaderSize == VARHDRSZ);

int display_scale(const layout::ColumnType& type, int scale) {
  return type.kind == TypeKind::Numeric && type.precision ? std::max(type.scale, 0) : scale;
}

void Datums::make(decode::Values& values, const layout::ColumnType& type) {
  const size_t count = values.count;
  if (nulls_.size() < count) {
    nulls_.resize(count);
    own_values_.resize(count);
  }
  uint8_t* nulls = nulls_.data();
  const decode::Status* status = values.status.data();
  for (size_t i = 0; i < count; ++i) nulls[i] = status[i] != decode::Status::Ok;

  Datum* out = own_values_.data();
  values_ = out;
  if (values.form == Form::Text) {
    make_texts(values);
  } else if (values.form == Form::Float && type.kind == TypeKind::Real) {
    for (size_t i = 0; i < count; ++i)
      out[i] = Float4GetDatum(static_cast<float>(values.floats[i]));
  } else if (values.form == Form::Float) {
    for (size_t i = 0; i < count; ++i) out[i] = Float8GetDatum(values.floats[i]);
  } else if (values.form != Form::Opaque && type.kind == TypeKind::Numeric) {
    make_numerics(values, type);
  } else if (values.form == Form::Wide) {
    for (size_t i = 0; i < count; ++i) out[i] = Int64GetDatum(static_cast<int64>(values.wides[i]));
  } else {
    // The Datum of an integer of any width is that integer.
    values_ = reinterpret_cast<const Datum*>(values.integers.data());
  }
}

void Datums::make_numerics(const decode::Values& values, const layout::ColumnType& type) {
  const size_t count = values.count;
  const size_t room = count * NumericWriter::kMostBytes;
  if (numerics_.size() < room) numerics_.resize(room);

  const NumericWriter writer(values.scale, display_scale(type, values.scale));
  const auto write_all = [&, out = own_values_.data()](const auto* numbers) {
    char* next = numerics_.data();
    for (size_t i = 0; i < count; ++i) out[i] = writer.write(numbers[i], next);
  };
  if (values.form == Form::Wide) {
    write_all(values.wides.data());
  } else {
    write_all(values.integers.data());
  }
}

void Datums::make_texts(decode::Values& values) {
  const decode::TextSpan* texts = values.texts.data();
  const uint8_t* nulls = nulls_.data();
  char* heap = values.heap.data();
  Datum* out = own_values_.data();
  for (size_t i = 0, count = values.count; i < count; ++i) {
    if (nulls[i] != 0) continue;
    char* start = heap + texts[i].offset - VARHDRSZ;
    SET_VARSIZE(start, VARHDRSZ + texts[i].size);
    out[i] = PointerGetDatum(start);
  }
}

}  // namespace cobol_fdw::pg
