#include "cobol_fdw/pg/values/constants.hpp"

#include "cobol_fdw/decode/stored_numeric.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/integers.hpp"
#include "cobol_fdw/pg/server/text.hpp"

namespace cobol_fdw::pg {
namespace {

using decode::Form;
using query::Threshold;

Threshold moment(Int128 microseconds, const query::ExpressionType& units) {
  if (units.kind == layout::TypeKind::Timestamp) return {microseconds};
  const Int128 rest = (microseconds % USECS_PER_DAY + USECS_PER_DAY) % USECS_PER_DAY;
  return {(microseconds - rest) / USECS_PER_DAY, rest == 0};
}

query::Constant constant_in(Datum value, Oid type, const query::ExpressionType& units) {
  switch (type) {
    case INT2OID:
    case INT4OID:
    case INT8OID:
      return query::threshold_of(std::to_string(integer_in(value, type)), units.scale);
    case NUMERICOID:
      return query::threshold_of(
          call_server([&] { return DatumGetCString(DirectFunctionCall1(numeric_out, value)); }),
          units.scale);
    case FLOAT4OID:
      return double{DatumGetFloat4(value)};
    case FLOAT8OID:
      return DatumGetFloat8(value);
    case DATEOID:
      return moment(Int128{DatumGetDateADT(value)} * USECS_PER_DAY, units);
    case TIMESTAMPOID:
      return moment(DatumGetTimestamp(value), units);
    case TIMEOID:
    case BOOLOID:
      return Threshold{integer_in(value, type)};
    default:
      return std::string(call_server([&] { return varlena_bytes(value); }));
  }
}

}  // namespace

std::vector<query::Constant> constants_in(NullableDatum value, Oid type,
                                          const query::ExpressionType& units) {
  if (value.isnull) return {query::Constant()};
  type = call_server([&] { return getBaseType(type); });
  if (!call_server([&] { return type_is_array(type); }))
    return {constant_in(value.value, type, units)};

  Datum* values = nullptr;
  bool* nulls = nullptr;
  int count = 0;
  type = call_server([&] {
    ArrayType* array = DatumGetArrayTypeP(value.value);
    int16 length = 0;
    bool is_by_value = false;
    char alignment = 0;
    get_typlenbyvalalign(ARR_ELEMTYPE(array), &length, &is_by_value, &alignment);
    deconstruct_array(array, ARR_ELEMTYPE(array), length, is_by_value, alignment, &values, &nulls,
                      &count);
    return getBaseType(ARR_ELEMTYPE(array));
  });
  std::vector<query::Constant> constants(count);
  for (int i = 0; i < count; ++i) {
    if (!nulls[i]) constants[i] = constant_in(values[i], type, units);
  }
  return constants;
}

void set_call_result(NullableDatum value, Oid type, const query::ExpressionType& kept_as,
                     size_t index, query::CallResults& out) {
  decode::Values& values = out.values;
  if (value.isnull) return values.mark(index, decode::Status::Null);

  switch (kept_as.form) {
    case Form::Text:
      return values.set_text(index, varlena_bytes(value.value));
    case Form::Float:
      values.floats[index] =
          type == FLOAT4OID ? DatumGetFloat4(value.value) : DatumGetFloat8(value.value);
      return;
    case Form::Wide:
      if (const auto number = decode::read_numeric(varlena_bytes(value.value), kept_as.scale)) {
        values.wides[index] = number->unscaled;
        out.display_scales[index] = number->display_scale;
        return;
      }
      out.is_unfit[index] = 1;
      return values.mark(index, decode::Status::Null);
    default:
      values.integers[index] = type == NUMERICOID
                                   ? DatumGetInt64(DirectFunctionCall1(numeric_int8, value.value))
                                   : integer_in(value.value, type);
  }
}

}  // namespace cobol_fdw::pg
