// cobol_probe: the options that a table's data suggests.

#include "cobol_fdw/pg/exec/reporting.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/sql/result_set.hpp"
#include "cobol_fdw/pg/table/catalog.hpp"
#include "cobol_fdw/pg/table/privileges.hpp"
#include "cobol_fdw/probe/probe.hpp"

namespace cobol_fdw::pg {
namespace {

// The table's columns play no part, so they need not bind.
void list_suggestions(Oid relation, ResultSet& result) {
  check_may_select(relation);
  const TableOptions options = read_options(OpenRelation(relation).get());
  const DescriptorReservation descriptor;
  const probe::Suggestions suggestions = withholding_secrets(
      {relation, relation}, nullptr, [&] { return probe::probe_table(options); });
  // The words that are quoted may be from fields that have no column.
  const bool may_quote = may_see_whole_input(relation, options.input);
  for (const auto& [option, value, reason, evidence] : suggestions) {
    std::string shown = reason;
    if (may_quote && !evidence.empty()) shown.append(" ").append(evidence);
    result.add({option, value, shown});
  }
}

}  // namespace
}  // namespace cobol_fdw::pg

SQL_FUNCTION(cobol_probe) {
  using namespace cobol_fdw::pg;
  guard([&] {
    ResultSet result(fcinfo);
    list_suggestions(PG_GETARG_OID(0), result);
  });
  return 0;
}
