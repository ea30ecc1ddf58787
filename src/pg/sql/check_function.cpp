// cobol_check: every bad value of a table.

#include "cobol_fdw/pg/exec/reporting.hpp"
#include "cobol_fdw/pg/exec/statement_files.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/recovery.hpp"
#include "cobol_fdw/pg/server/settings.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/sql/result_set.hpp"
#include "cobol_fdw/pg/table/host.hpp"
#include "cobol_fdw/pg/table/privileges.hpp"
#include "cobol_fdw/pg/values/special_column.hpp"
#include "cobol_fdw/scan/errors/check.hpp"

namespace cobol_fdw::pg {
namespace {

// A scan stops at a value that its domain refuses, whereas this goes on to the next.
class CheckingHost final : public ServerHost {
 public:
  CheckingHost(const BoundTable& table, MemoryContext memory)
      : ServerHost(table, memory), table_(table), memory_(make_child_context(memory)) {}

  std::vector<scan::Violation> check_domain(const scan::ColumnReader& reader,
                                            size_t rows) override {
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

 private:
  const BoundTable& table_;
  MemoryContext memory_;
  DatumMaker maker_;
};

void list_bad_values(Oid relation, ResultSet& result) {
  check_may_select(relation);
  const BoundTable bound(relation);
  bound.all_columns();  // throws if a column does not bind
  const table::Table& table = bound.table();
  const DescriptorReservation descriptor;
  CheckingHost host(bound, CurrentMemoryContext);

  const auto add_row = [&](const scan::BadValue& value) {
    result.add({value.file, static_cast<int64_t>(value.record_number), value.field,
                int64_t{value.position}, static_cast<int64_t>(value.bytes.size()),
                to_hex(value.bytes), value.full_message()});
  };
  withholding_secrets({relation, relation}, &bound, [&] {
    auto files = files_for_statement(result.statement(), table.options().input);
    scan::check_table(table, host, chosen_kernels(), scan::open_input(table, std::move(files)),
                      add_row);
  });
}

}  // namespace
}  // namespace cobol_fdw::pg

SQL_FUNCTION(cobol_check) {
  using namespace cobol_fdw::pg;
  guard([&] {
    ResultSet result(fcinfo);
    list_bad_values(PG_GETARG_OID(0), result);
  });
  return 0;
}
