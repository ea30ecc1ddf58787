// cobol_decode, cobol_read and cobol_encode: between a table's rows and other bytes than its own.

#include "cobol_fdw/pg/exec/loading.hpp"
#include "cobol_fdw/pg/exec/reporting.hpp"
#include "cobol_fdw/pg/exec/statement_files.hpp"
#include "cobol_fdw/pg/exec/table_reader.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/modify/row_encoder.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/sql/result_set.hpp"
#include "cobol_fdw/pg/table/table_cache.hpp"

namespace cobol_fdw::pg {
namespace {

// Serves all the calls from one place in a query, so the copybook is read once.
class RowFunction {
 public:
  RowFunction(Relation relation, MemoryContext memory)
      : relation_(RelationGetRelid(relation)),
        table_(relation),
        reader_(table_, relation, memory) {}
  RowFunction(const RowFunction&) = delete;
  RowFunction& operator=(const RowFunction&) = delete;

  // A function learns that its query is over only from the end of its memory.
  ~RowFunction() {
    if (!IsTransactionState()) return;
    const uint32 holdoff = InterruptHoldoffCount;
    InterruptHoldoffCount = holdoff + 1;
    try {
      report_tolerated_faults(table_.name(), reader_.counters());
    } catch (...) {  // NOLINT(bugprone-empty-catch): there is no memory left for a NOTICE
    }
    InterruptHoldoffCount = holdoff;
  }

  TupleDesc descriptor() const { return reader_.descriptor(); }

  void decode(Bytes record, ResultSet& result) { read(scan::open_record(record), result); }

  void read_file(const std::string& path, ResultSet& result) {
    check_may_read_file(path, relation_);
    const InputOptions input = with_file(table_.table().options(), path).input;
    const DescriptorReservation descriptor;
    std::vector<storage::Object> files = files_for_statement(result.statement(), input);
    if (is_loading(result.statement(), relation_)) reader_.context().check_control(input, files);
    read(scan::open_input(table_.table(), input, std::move(files)), result);
  }

 private:
  void read(scan::OpenInput opened, ResultSet& result) {
    reader_.read(std::move(opened), [&](TupleTableSlot* slot) { result.add(slot); });
  }

  Oid relation_;
  BoundTable table_;
  TableReader reader_;
};

// Serves the calls from one place in a query, or in a PL/pgSQL function.
class EncodeFunction {
 public:
  EncodeFunction(Relation relation, MemoryContext memory)
      : table_(current_table(RelationGetRelid(relation))),
        descriptor_(call_server([&] { return CreateTupleDescCopy(RelationGetDescr(relation)); })),
        rows_(table_, descriptor_, memory),
        values_(descriptor_->natts),
        nulls_(std::make_unique<bool[]>(descriptor_->natts)) {
    // This refuses the options that no scan would take.
    scan::framing_of(table_->table());
  }

  Datum encode(Datum row) {
    call_server([&] {
      HeapTupleData tuple{};
      tuple.t_data = DatumGetHeapTupleHeader(row);
      tuple.t_len = HeapTupleHeaderGetDatumLength(tuple.t_data);
      heap_deform_tuple(&tuple, descriptor_, values_.data(), nulls_.get());
    });
    rows_.clear();
    rows_.add(values_.data(), nulls_.get(), ++calls_);
    const std::string_view bytes = as_text(encode_anywhere());
    return call_server([&] {
      return PointerGetDatum(
          cstring_to_text_with_len(bytes.data(), static_cast<int>(bytes.size())));
    });
  }

 private:
  // The record has no place in a file, so it may meet a rule WHEN FIRST or WHEN LAST.
  Bytes encode_anywhere() {
    encode::RecordEncoder& records = rows_.records();
    encode::PlaceInFile best;
    size_t fewest = table_->table().shape().uses_places() ? SIZE_MAX : 0;
    try {
      for (const encode::PlaceInFile place :
           {encode::PlaceInFile{}, {true, false}, {false, true}}) {
        const size_t hidden = fewest > 0 ? records.hidden_values_at(place) : fewest;
        if (hidden < fewest) best = place;
        fewest = std::min(fewest, hidden);
      }
      return records.encode(best).record(0);
    } catch (const TypeError& error) {
      throw error.error;
    }
  }

  std::shared_ptr<const BoundTable> table_;
  TupleDesc descriptor_;
  RowEncoder rows_;
  std::vector<Datum> values_;
  std::unique_ptr<bool[]> nulls_;
  uint64_t calls_ = 0;
};

// Server-style.
Oid table_of_type(Oid type, const char* hint) {
  const Oid relation = get_typ_typrelid(type);
  if (!OidIsValid(relation)) {
    ereport(
        ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
        errmsg("type %s is not the row type of a cobol_fdw foreign table", format_type_be(type)),
        errhint("%s", hint));
  }
  return relation;
}

RowFunction& function_for(FunctionCallInfo call) {
  FmgrInfo* info = call->flinfo;
  if (info->fn_extra == nullptr) {
    const Oid relation = call_server([&] {
      return table_of_type(get_fn_expr_argtype(info, 0),
                           "Name the table in the first argument, as in NULL::sales.");
    });
    check_may_select(relation);
    const OpenRelation open(relation);
    info->fn_extra = make_owned<RowFunction>(info->fn_mcxt, open.get(), info->fn_mcxt);
  }
  return *static_cast<RowFunction*>(info->fn_extra);
}

// PL/pgSQL keeps this for a whole transaction, in which the table or the user may change.
struct KeptEncoder {
  MemoryContext memory = nullptr;  // owns the function
  EncodeFunction* function = nullptr;
  Oid user = InvalidOid;
  uint64_t changes = 0;
};

EncodeFunction& encoder_for(FmgrInfo* info) {
  if (info->fn_extra == nullptr) info->fn_extra = make_owned<KeptEncoder>(info->fn_mcxt);
  auto& kept = *static_cast<KeptEncoder*>(info->fn_extra);
  if (kept.function != nullptr && kept.user == GetUserId() && kept.changes == catalog_changes())
    return *kept.function;

  if (kept.memory != nullptr) MemoryContextDelete(kept.memory);
  kept = {};
  kept.memory = make_child_context(info->fn_mcxt);
  const Oid relation = call_server([&] {
    return table_of_type(getBaseType(get_fn_expr_argtype(info, 0)),
                         "Cast the row to the table's type, as in ROW(1, 'A')::sales.");
  });
  check_may_select(relation);
  const OpenRelation open(relation);
  kept.user = GetUserId();
  kept.changes = catalog_changes();
  const MemoryScope scope(kept.memory);
  kept.function = make_owned<EncodeFunction>(kept.memory, open.get(), kept.memory);
  return *kept.function;
}

// These functions cannot be strict, since their first argument is usually NULL.
template <typename Work>
Datum unless_null(FunctionCallInfo fcinfo, Work work) {
  guard([&] {
    RowFunction& function = function_for(fcinfo);
    ResultSet result(fcinfo, function.descriptor());
    if (!PG_ARGISNULL(1)) work(function, result);
  });
  return 0;
}

}  // namespace
}  // namespace cobol_fdw::pg

using namespace cobol_fdw::pg;

SQL_FUNCTION(cobol_decode) {
  return unless_null(fcinfo, [&](RowFunction& function, ResultSet& result) {
    const std::string_view record = call_server([&] { return varlena_bytes(PG_GETARG_DATUM(1)); });
    function.decode(cobol_fdw::as_bytes(record), result);
  });
}

SQL_FUNCTION(cobol_read) {
  return unless_null(fcinfo, [&](RowFunction& function, ResultSet& result) {
    const char* path = call_server([&] { return text_to_cstring(PG_GETARG_TEXT_PP(1)); });
    function.read_file(to_utf8(path), result);
  });
}

SQL_FUNCTION(cobol_encode) {
  return guard([&] { return encoder_for(fcinfo->flinfo).encode(PG_GETARG_DATUM(0)); });
}
