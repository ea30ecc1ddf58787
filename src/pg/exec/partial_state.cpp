#include "cobol_fdw/pg/exec/partial_state.hpp"

namespace cobol_fdw::pg {
namespace {

constexpr Datum kNoState = 0;

Datum make_numeric(Int128 number, const decode::NumericFormat& format = {0, 0}) {
  auto* room = static_cast<char*>(palloc(decode::kMostNumericBytes));
  decode::write_numeric(format, number, room);
  return PointerGetDatum(room);
}

Datum make_numeric(scan::Sum sum, const decode::NumericFormat& format) {
  const Datum low = make_numeric(sum.low, format);
  if (sum.carries == 0) return low;
  constexpr Int128 kTwoToThe64 = Int128{1} << 64;
  const Datum high = DirectFunctionCall2(
      numeric_mul, make_numeric(sum.carries * kTwoToThe64, format), make_numeric(kTwoToThe64));
  return DirectFunctionCall2(numeric_add, low, high);
}

}  // namespace

OpaqueState::OpaqueState(Oid aggregate, bool takes_bigint)
    : takes_bigint_(takes_bigint),
      caller_(makeNode(AggState)),
      lasting_memory_(CurrentMemoryContext) {
  caller_->curaggcontext = makeNode(ExprContext);

  HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));
  if (!HeapTupleIsValid(tuple)) elog(ERROR, "cache lookup failed for aggregate %u", aggregate);
  const auto* form = reinterpret_cast<Form_pg_aggregate>(GETSTRUCT(tuple));
  fmgr_info(form->aggtransfn, &transition_);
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

Datum OpaqueState::zeros(int power) {
  if (zeros_[power] != kNoState) return zeros_[power];
  if (power == 0) {
    const Datum zero = takes_bigint_ ? Int64GetDatum(0) : make_numeric(0);
    return zeros_[0] = call(transition_, kNoState, zero, lasting_memory_);
  }
  const Datum half = zeros(power - 1);
  const Datum copy = call(combine_, kNoState, half, lasting_memory_);
  return zeros_[power] = call(combine_, copy, half, lasting_memory_);
}

Datum OpaqueState::make(scan::Sum sum, const decode::NumericFormat& format, uint64_t count) {
  MemoryContext memory = CurrentMemoryContext;
  Datum state = kNoState;
  uint64_t added = 0;
  if (takes_bigint_) {
    // A sum beyond bigint goes in pieces, which are no more than the values were.
    do {
      CHECK_FOR_INTERRUPTS();
      const auto piece =
          static_cast<int64>(std::clamp<Int128>(sum.low, PG_INT64_MIN, PG_INT64_MAX));
      state = call(transition_, state, Int64GetDatum(piece), memory);
      sum.low -= piece;
      ++added;
    } while (sum.low != 0);
  } else {
    state = call(transition_, state, make_numeric(sum, format), memory);
    ++added;
  }
  for (uint64_t missing = count - std::min(added, count); missing != 0; missing &= missing - 1) {
    state = call(combine_, state, zeros(std::countr_zero(missing)), memory);
  }
  return call(serialize_, state, 0, memory);
}

}  // namespace cobol_fdw::pg
