// cobol_files and cobol_check: which files a table has, and all that is wrong with them.

#include "cobol_fdw/pg/exec/reporting.hpp"
#include "cobol_fdw/pg/exec/statement_files.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/recovery.hpp"
#include "cobol_fdw/pg/server/settings.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/sql/checking_host.hpp"
#include "cobol_fdw/pg/sql/result_set.hpp"
#include "cobol_fdw/pg/table/privileges.hpp"
#include "cobol_fdw/pg/values/special_column.hpp"
#include "cobol_fdw/scan/errors/check.hpp"

namespace cobol_fdw::pg {

std::vector<scan::Violation> CheckingHost::check_domain(const scan::ColumnReader& reader,
                                                        size_t rows) {
  const Attribute& attribute = table_.attribute(reader.column().index);
  if (!attribute.type.is_domain() && !attribute.element_type.is_domain()) return {};

  MemoryContextReset(memory_);
  const MemoryScope scope(memory_);
  const DatumColumn datums = maker_.make(reader.values(), reader.column().type);
  SpecialColumn column(reader, attribute, memory_);
  if (reader.array() != nullptr) column.take_elements(datums, rows);

  std::vector<scan::Violation> violations;
  const auto check = [&](size_t row) {
    NullableDatum datum = reader.array() != nullptr ? NullableDatum{0, true} : datums[row];
    column.finish(row, datum.value, datum.isnull);
  };
  attempt_each(rows, Rollback::Subtransaction, check, [&](size_t row, const ErrorData* error) {
    column.forget_checks();
    violations.push_back(
        {static_cast<uint32_t>(row), {ErrorKind::InvalidValue, to_utf8(error->message), "", ""}});
  });
  return violations;
}

namespace {

using Cell = ResultSet::Cell;

// One call of cobol_check, which goes through its files as rows are asked for.
class CheckCall {
 public:
  CheckCall(Relation relation, const std::optional<std::string>& filename, EState* statement,
            MemoryContext memory)
      : table_(relation, filename),
        host_(table_, memory),
        check_(with_all_columns(table_), host_, chosen_kernels()),
        files_(files_for_statement(statement, input())),
        own_files_(scan::files_of_slice(input(), files_)) {}

  std::optional<scan::Finding> next() {
    return withholding_secrets({table_.relation(), table_.relation()}, &table_, [&] {
      std::optional<scan::Finding> finding;
      while (!(finding = check_.next()) && next_file_ < own_files_.size()) {
        check_.open(input(), files_[own_files_[next_file_++]]);
      }
      return finding;
    });
  }

 private:
  static const table::Table& with_all_columns(const BoundTable& table) {
    table.all_columns();  // throws if a column does not bind
    return table.table();
  }

  const InputOptions& input() const { return table_.table().options().input; }

  BoundTable table_;
  DescriptorReservation descriptor_;
  CheckingHost host_;
  scan::TableCheck check_;
  std::vector<storage::Object> files_;
  std::vector<size_t> own_files_;
  size_t next_file_ = 0;
};

CheckCall* start_check(FunctionCallInfo fcinfo, MemoryContext memory) {
  const Oid relation = PG_GETARG_OID(0);
  check_may_select(relation);
  std::optional<std::string> filename;
  if (PG_NARGS() > 1) {
    filename = to_utf8(call_server([&] { return text_to_cstring(PG_GETARG_TEXT_PP(1)); }));
    check_may_read_file(*filename, relation);
  }
  const OpenRelation open(relation);
  const MemoryScope scope(memory);
  EState* statement = castNode(ReturnSetInfo, fcinfo->resultinfo)->econtext->ecxt_estate;
  return make_owned<CheckCall>(memory, open.get(), filename, statement, memory);
}

HeapTuple row_of(const scan::Finding& finding, TupleDesc descriptor) {
  const scan::Finding::Place place = finding.place.value_or(scan::Finding::Place());
  const auto number = [&](uint64_t value) {
    return finding.place ? Cell(static_cast<int64_t>(value)) : Cell();
  };
  return ResultSet::make_row(
      descriptor, {finding.file, number(place.record_number), finding.field, number(place.position),
                   number(place.bytes.size()), to_hex(as_bytes(place.bytes)), finding.message});
}

void list_files(Oid relation, ResultSet& result) {
  check_may_select(relation);
  const InputOptions input = read_options(OpenRelation(relation).get()).input;
  if (input.program) return;
  std::vector<storage::Object> files;
  try {
    files = files_for_statement(result.statement(), input);
  } catch (const storage::NoMatch&) {
    return;
  }
  for (const size_t index : scan::files_of_slice(input, files)) {
    const storage::Stamp& stamp = files[index].stamp;
    result.add({files[index].name, stamp.has_size ? Cell(static_cast<int64_t>(stamp.size)) : Cell(),
                stamp.modified_us ? Cell(time_t_to_timestamptz(0) + *stamp.modified_us) : Cell()});
  }
}

}  // namespace
}  // namespace cobol_fdw::pg

using namespace cobol_fdw::pg;

SQL_FUNCTION(cobol_files) {
  guard([&] {
    ResultSet result(fcinfo);
    list_files(PG_GETARG_OID(0), result);
  });
  return 0;
}

// It returns a row at a time, so that LIMIT can end it. The scripts in sql/ say how.
SQL_FUNCTION(cobol_check) {
  if (SRF_IS_FIRSTCALL()) {
    FuncCallContext* state = SRF_FIRSTCALL_INIT();
    MemoryContext previous = MemoryContextSwitchTo(state->multi_call_memory_ctx);
    get_call_result_type(fcinfo, nullptr, &state->tuple_desc);
    BlessTupleDesc(state->tuple_desc);
    MemoryContextSwitchTo(previous);
    state->user_fctx = guard([&] { return start_check(fcinfo, state->multi_call_memory_ctx); });
  }
  FuncCallContext* state = SRF_PERCALL_SETUP();
  HeapTuple row = guard([&] {
    const auto finding = static_cast<CheckCall*>(state->user_fctx)->next();
    return finding ? row_of(*finding, state->tuple_desc) : nullptr;
  });
  if (row == nullptr) SRF_RETURN_DONE(state);
  SRF_RETURN_NEXT(state, HeapTupleGetDatum(row));
}
