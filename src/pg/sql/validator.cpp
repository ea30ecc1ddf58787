// Options in DDL.

#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/sql/ddl.hpp"
#include "cobol_fdw/pg/table/catalog.hpp"
#include "cobol_fdw/pg/table/privileges.hpp"

namespace cobol_fdw::pg {
namespace {

Scope scope_of(Oid catalog) {
  switch (catalog) {
    case ForeignServerRelationId:
      return Scope::Server;
    case ForeignTableRelationId:
      return Scope::Table;
    case AttributeRelationId:
      return Scope::Column;
    case UserMappingRelationId:
      return Scope::Mapping;
    default:
      return Scope::Wrapper;
  }
}

}  // namespace

void validate(Scope scope, const Settings& settings) {
  check_settings(scope, settings);
  table::check_syntax(settings);
  for (const Setting& setting : settings) {
    if (setting.name == "place") table::parse_place(setting.value);
  }
  check_may_set(scope, settings);
}

}  // namespace cobol_fdw::pg

SQL_FUNCTION(cobol_fdw_validator) {
  using namespace cobol_fdw::pg;
  const List* options = untransformRelOptions(PG_GETARG_DATUM(0));
  guard([&] { validate(scope_of(PG_GETARG_OID(1)), settings_of(options)); });
  PG_RETURN_VOID();
}
