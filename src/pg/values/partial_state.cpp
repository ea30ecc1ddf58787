#include "cobol_fdw/pg/values/partial_state.hpp"

#include <bit>

#include "cobol_fdw/pg/server/integers.hpp"

namespace cobol_fdw::pg {
namespace {

constexpr Datum kNoState = 0;

Datum make_numeric(Int128 number, const decode::NumericFormat& format = {0, 0}) {
  auto* room = static_cast<char*>(palloc(decode::kMaxNumericBytes));
  decode::write_numeric(format, number, room);
  return PointerGetDatum(room);
}

}  // namespace

Datum make_numeric(query::Sum sum, const decode::NumericFormat& format) {
  const Datum low = make_numeric(sum.low, format);
  if (sum.carries == 0) return low;
  constexpr Int128 kTwoToThe64 = Int128{1} << 64;
  const Datum high = DirectFunctionCall2(
      numeric_mul, make_numeric(sum.carries * kTwoToThe64, {format.scale, format.scale}),
      make_numeric(kTwoToThe64));
  const Datum total =
      DirectFunctionCall2(numeric_add, make_numeric(sum.low, {format.scale, format.scale}), high);
  return DirectFunctionCall2(numeric_round, total, Int32GetDatum(format.display_scale));
}

OpaqueState::OpaqueState(Oid aggregate, Oid argument_type)
    : argument_type_(argument_type),
      caller_(makeNode(AggState)),
      lasting_memory_(CurrentMemoryContext) {
  caller_->curaggcontext = makeNode(ExprContext);
  HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
  if (!HeapTupleIsValid(tuple)) elog(ERROR, "cache lookup failed for aggregate %u", aggregate);
  const auto* form = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(tuple));
  // The variances of smallint and integer have the same state, and the latter takes larger steps.
  const bool is_small = argument_type == INT2OID;
  fmgr_info(is_small ? F_INT4_ACCUM : form->aggtransfn, &transition_);
  fmgr_info(is_small ? F_INT4_ACCUM_INV : form->aggminvtransfn, &inverse_);
  fmgr_info(form->aggcombinefn, &combine_);
  fmgr_info(form->aggserialfn, &serialize_);
  ReleaseSysCache(tuple);
}

Datum OpaqueState::call(FmgrInfo& function, Datum state, Datum argument, MemoryContext memory) {
  caller_->curaggcontext->ecxt_per_tuple_memory = memory;
  LOCAL_FCINFO(info, 2);
  InitFunctionCallInfoData(*info, &function, function.fn_nargs, InvalidOid,
                           reinterpret_cast<Node*>(caller_), nullptr);
  info->args[0] = {state, state == kNoState};
  info->args[1] = {argument, false};
  return FunctionCallInvoke(info);
}

Datum OpaqueState::argument(Int128 number, const decode::NumericFormat& format) const {
  return argument_type_ == NUMERICOID ? make_numeric(number, format)
                                      : Int64GetDatum(static_cast<int64>(number));
}

Datum OpaqueState::zeros(int power) {
  if (zeros_[power] != kNoState) return zeros_[power];
  if (power == 0)
    return zeros_[0] = call(transition_, kNoState, argument(0, {0, 0}), lasting_memory_);
  const Datum half = zeros(power - 1);
  const Datum copy = call(combine_, kNoState, half, lasting_memory_);
  return zeros_[power] = call(combine_, copy, half, lasting_memory_);
}

Datum OpaqueState::add_copies(Datum state, Datum value, uint64_t count) {
  for (Datum copies = call(transition_, kNoState, value); count > 0; count /= 2) {
    if (count % 2 != 0) state = call(combine_, state, copies);
    if (count > 1) copies = call(combine_, call(combine_, kNoState, copies), copies);
  }
  return state;
}

Datum OpaqueState::of_value(Datum value) {
  if (argument_type_ == INT2OID) value = Int32GetDatum(DatumGetInt16(value));
  return call(serialize_, call(transition_, kNoState, value), 0);
}

Datum OpaqueState::of_sum(query::Sum sum, const decode::NumericFormat& format, uint64_t count) {
  Datum state = kNoState;
  uint64_t added = 0;
  if (argument_type_ == NUMERICOID) {
    state = call(transition_, state, make_numeric(sum, format));
    ++added;
  } else {
    // A sum beyond bigint goes in pieces, which are no more than the values were.
    do {
      CHECK_FOR_INTERRUPTS();
      const Int128 piece = std::clamp<Int128>(sum.low, PG_INT64_MIN, PG_INT64_MAX);
      state = call(transition_, state, argument(piece, format));
      sum.low -= piece;
      ++added;
    } while (sum.low != 0);
  }

  for (uint64_t missing = count - std::min(added, count); missing != 0; missing &= missing - 1) {
    state = call(combine_, state, zeros(std::countr_zero(missing)));
  }
  return call(serialize_, state, 0);
}

// The values start as near to their mean as whole units allow. Putting a + b and 0 in the place of
// a and b then adds 2ab to the squares, and keeps the count and the sum.
Datum OpaqueState::of_squares(Int128 sum, Int128 squares, const decode::NumericFormat& format,
                              uint64_t count) {
  const Int128 above = (sum % count + count) % count;
  const Int128 mean = (sum - above) / count;
  Datum state = add_copies(kNoState, argument(mean, format), count - above);
  if (above > 0) state = add_copies(state, argument(mean + 1, format), above);

  const Int128 largest = Int128{1}
                         << (argument_type_ == INT2OID || argument_type_ == INT4OID ? 29 : 61);
  Int128 missing = (squares - mean * mean * (count - above) - (mean + 1) * (mean + 1) * above) / 2;
  while (missing > 0) {
    CHECK_FOR_INTERRUPTS();
    const Int128 a = std::min(missing, largest);
    const Int128 b = std::min(missing / a, largest);
    for (const Int128 number : {a + b, Int128{0}}) {
      state = call(transition_, state, argument(number, format));
    }
    for (const Int128 number : {a, b}) state = call(inverse_, state, argument(number, format));
    missing -= a * b;
  }
  return call(serialize_, state, 0);
}

}  // namespace cobol_fdw::pg
