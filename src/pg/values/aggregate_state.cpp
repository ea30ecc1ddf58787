#include "cobol_fdw/pg/values/aggregate_state.hpp"

#include "cobol_fdw/pg/server/integers.hpp"

namespace cobol_fdw::pg {
namespace {

Datum make_array(std::span<Datum> elements, Oid type) {
  return PointerGetDatum(construct_array(elements.data(), static_cast<int>(elements.size()), type,
                                         sizeof(Datum), true, TYPALIGN_DOUBLE));
}

bool is_float(Oid type) {
  return type == FLOAT4OID || type == FLOAT8OID;
}

}  // namespace

AggregateState::AggregateState(const Aggref* aggregate, GroupColumn::Kind kind)
    : type_(aggregate->aggtype), argument_type_(linitial_oid(aggregate->aggargtypes)), kind_(kind) {
  if (type_ == BYTEAOID) opaque_.emplace(aggregate->aggfnoid, argument_type_);
}

Datum AggregateState::of_group(const query::Accumulator& sums, const query::Accumulator* squares,
                               size_t group, uint64_t count) {
  if (is_float(argument_type_)) return of_floats(sums.float_sum(group), count);
  const query::Sum sum = sums.exact_sum(group);
  const decode::NumericFormat format(sums.scale(), sums.display_scale(group));
  if (squares != nullptr) {
    return opaque_->of_squares(sum.low, squares->exact_sum(group).low, format, count);
  }
  if (opaque_) return opaque_->of_sum(sum, format, count);
  if (type_ != NUMERICOID) return of_integers(sum.low, count);
  const Datum total = make_numeric(sum, format);
  // This is the division that avg() itself ends with, so it agrees to the digit.
  return kind_ == GroupColumn::Kind::Sum
             ? total
             : DirectFunctionCall2(numeric_div, total, make_numeric({count}, {0, 0}));
}

Datum AggregateState::of_value(Datum value) {
  if (opaque_) return opaque_->of_value(value);
  if (is_float(argument_type_)) {
    return of_floats(argument_type_ == FLOAT4OID ? DatumGetFloat4(value) : DatumGetFloat8(value),
                     1);
  }
  if (argument_type_ == NUMERICOID) return value;
  const int64 number = integer_in(value, argument_type_);
  return type_ == NUMERICOID ? make_numeric({number}, {0, 0}) : of_integers(number, 1);
}

Datum AggregateState::of_integers(Int128 sum, uint64_t count) const {
  if (sum < PG_INT64_MIN || sum > PG_INT64_MAX) {
    ereport(ERROR, errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE), errmsg("bigint out of range"));
  }
  Datum state[] = {Int64GetDatum(static_cast<int64>(count)),
                   Int64GetDatum(static_cast<int64>(sum))};
  return kind_ == GroupColumn::Kind::Average ? make_array(state, INT8OID) : state[1];
}

Datum AggregateState::of_floats(double sum, uint64_t count) const {
  if (type_ == FLOAT4OID) return DirectFunctionCall1(dtof, Float8GetDatum(sum));
  // The third element serves only the variance.
  Datum state[] = {Float8GetDatum(static_cast<double>(count)), Float8GetDatum(sum),
                   Float8GetDatum(0)};
  return kind_ == GroupColumn::Kind::Average ? make_array(state, FLOAT8OID) : state[1];
}

}  // namespace cobol_fdw::pg
