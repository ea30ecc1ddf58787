// cobol_check: every bad value of a table.

#include "cobol_fdw/pg/exec/reporting.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/settings.hpp"
#include "cobol_fdw/pg/sql/result_set.hpp"
#include "cobol_fdw/pg/table/host.hpp"
#include "cobol_fdw/pg/table/privileges.hpp"
#include "cobol_fdw/scan/check.hpp"

namespace cobol_fdw::pg {
namespace {

void list_bad_values(Oid relation, ResultSet& result) {
  check_may_select(relation);
  const BoundTable bound(relation);
  const scan::Table& table = bound.table();
  const DescriptorReservation descriptor;
  ServerHost host(bound, CurrentMemoryContext);

  const auto add_row = [&](const scan::BadValue& value) {
    result.add({value.file, static_cast<int64_t>(value.record_number), value.field,
                int64_t{value.position}, static_cast<int64_t>(value.bytes.size()),
                to_hex(value.bytes), value.full_message()});
  };
  withholding_secrets({relation, relation}, &bound, [&] {
    scan::check_table(table, host, chosen_kernels(), scan::open_feed(table, table.options().input),
                      add_row);
  });
}

}  // namespace
}  // namespace cobol_fdw::pg

Datum cobol_check(PG_FUNCTION_ARGS) {
  using namespace cobol_fdw::pg;
  guard([&] {
    ResultSet result(fcinfo);
    list_bad_values(PG_GETARG_OID(0), result);
  });
  return 0;
}
