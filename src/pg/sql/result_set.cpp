#include "cobol_fdw/pg/sql/result_set.hpp"

#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/text.hpp"

namespace cobol_fdw::pg {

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

void ResultSet::add(std::initializer_list<Cell> cells) {
  if (row_memory_ == nullptr) row_memory_ = make_child_context(CurrentMemoryContext);
  MemoryContextReset(row_memory_);
  const MemoryScope scope(row_memory_);
  call_server([&] {
    CHECK_FOR_INTERRUPTS();
    auto* values = static_cast<Datum*>(palloc(cells.size() * sizeof(Datum)));
    auto* nulls = static_cast<bool*>(palloc(cells.size() * sizeof(bool)));
    for (size_t i = 0; i < cells.size(); ++i) {
      const auto* number = std::get_if<int64_t>(&std::data(cells)[i]);
      const auto* utf8 = std::get_if<std::string_view>(&std::data(cells)[i]);
      nulls[i] = number == nullptr && (utf8 == nullptr || utf8->empty());
      if (nulls[i]) continue;
      values[i] =
          number != nullptr ? Int64GetDatum(*number) : CStringGetTextDatum(message_text(*utf8));
    }
    tuplestore_putvalues(result_->setResult, result_->setDesc, values, nulls);
  });
}

}  // namespace cobol_fdw::pg
