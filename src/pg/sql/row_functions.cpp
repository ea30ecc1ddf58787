// cobol_decode and cobol_read: a table's rows for other bytes than its own.

#include "cobol_fdw/pg/exec/loading.hpp"
#include "cobol_fdw/pg/exec/reporting.hpp"
#include "cobol_fdw/pg/exec/statement_files.hpp"
#include "cobol_fdw/pg/exec/table_reader.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/sql/result_set.hpp"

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

// Server-style.
Oid table_of_first_argument(FunctionCallInfo call) {
  const Oid type = get_fn_expr_argtype(call->flinfo, 0);
  const Oid relation = get_typ_typrelid(type);
  if (!OidIsValid(relation)) {
    ereport(
        ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
        errmsg("type %s is not the row type of a cobol_fdw foreign table", format_type_be(type)),
        errhint("Name the table in the first argument, as in NULL::sales."));
  }
  return relation;
}

RowFunction& function_for(FunctionCallInfo call) {
  FmgrInfo* info = call->flinfo;
  if (info->fn_extra == nullptr) {
    const Oid relation = call_server([&] { return table_of_first_argument(call); });
    check_may_select(relation);
    const OpenRelation open(relation);
    info->fn_extra = make_owned<RowFunction>(info->fn_mcxt, open.get(), info->fn_mcxt);
  }
  return *static_cast<RowFunction*>(info->fn_extra);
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
