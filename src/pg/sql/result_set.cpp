#include "cobol_fdw/pg/sql/result_set.hpp"

#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/text.hpp"

namespace cobol_fdw::pg {

namespace {

// Server-style.
NullableDatum datum_of(const ResultSet::Cell& cell) {
  if (const auto* datum = std::get_if<NullableDatum>(&cell)) return *datum;
  if (const auto* number = std::get_if<int64_t>(&cell)) return {Int64GetDatum(*number), false};
  const auto* utf8 = std::get_if<std::string_view>(&cell);
  if (utf8 == nullptr || utf8->empty()) return {0, true};
  return {CStringGetTextDatum(message_text(*utf8)), false};
}

}  // namespace

ResultSet::ResultSet(FunctionCallInfo call, TupleDesc descriptor)
    : result_(reinterpret_cast<ReturnSetInfo*>(call->resultinfo)) {
  call_server([&] {
    if (result_ == nullptr || !IsA(result_, ReturnSetInfo) ||
        (result_->allowedModes & SFRM_Materialize) == 0) {
      ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
              errmsg("set-valued function called in context that cannot accept a set"));
    }
    if (descriptor == nullptr) get_call_result_type(call, nullptr, &descriptor);

    MemoryContext previous = MemoryContextSwitchTo(result_->econtext->ecxt_per_query_memory);
    result_->returnMode = SFRM_Materialize;
    result_->setDesc = CreateTupleDescCopy(descriptor);
    result_->setResult = tuplestore_begin_heap(
        (result_->allowedModes & SFRM_Materialize_Random) != 0, false, work_mem);
    MemoryContextSwitchTo(previous);
  });
}

HeapTuple ResultSet::make_row(TupleDesc descriptor, std::initializer_list<Cell> cells) {
  return call_server([&] {
    CHECK_FOR_INTERRUPTS();
    auto* values = static_cast<Datum*>(palloc(cells.size() * sizeof(Datum)));
    auto* nulls = static_cast<bool*>(palloc(cells.size() * sizeof(bool)));
    for (size_t i = 0; i < cells.size(); ++i) {
      const NullableDatum datum = datum_of(std::data(cells)[i]);
      values[i] = datum.value;
      nulls[i] = datum.isnull;
    }
    return heap_form_tuple(descriptor, values, nulls);
  });
}

void ResultSet::add(std::initializer_list<Cell> cells) {
  if (row_memory_ == nullptr) row_memory_ = make_child_context(CurrentMemoryContext);
  MemoryContextReset(row_memory_);
  const MemoryScope scope(row_memory_);
  HeapTuple row = make_row(result_->setDesc, cells);
  call_server([&] { tuplestore_puttuple(result_->setResult, row); });
}

}  // namespace cobol_fdw::pg
