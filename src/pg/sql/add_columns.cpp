// The event trigger that gives a table without columns those of its copybook.

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/sql/ddl.hpp"
#include "cobol_fdw/pg/table/host.hpp"
#include "cobol_fdw/scan/workspace.hpp"

namespace cobol_fdw::pg {
namespace {

struct NewColumn {
  std::string name;
  std::string type;
  Setting binding;
  std::string comment;
};

void explain_choices(const layout::GeneratedColumns& generated, const std::string& table) {
  if (generated.fell_back_to_arrays) {
    send_notice(concat("foreign table ", quote(table), " has arrays for its OCCURS items"),
                concat("A column for each occurrence would make more than ", layout::kMaxColumns,
                       " columns."),
                "");
  }
  if (generated.unruled_rivals.empty()) return;
  constexpr size_t kMostNames = 5;
  std::vector<std::string> names;
  for (const layout::Item* view : generated.unruled_rivals) {
    names.push_back(names.size() < kMostNames ? quote(view->name()) : "...");
    if (names.size() > kMostNames) break;
  }
  send_notice(concat("foreign table ", quote(table), " has views that share their bytes"),
              concat("Nothing says when these are in use, so they are read in every record: ",
                     join(names, ", "), "."),
              "Say so in the option rules, or choose one with the option layout.");
}

std::vector<NewColumn> columns_for(TableOptions options, const std::string& name) {
  const scan::Table table(std::move(options));
  const layout::GeneratedColumns generated =
      layout::generate_columns(table.layout(), table.shape(), table.options());
  if (generated.columns.size() > layout::kMaxColumns) {
    throw Error(ErrorKind::LimitExceeded,
                concat("foreign table ", quote(name), " would have more than ", layout::kMaxColumns,
                       " columns"))
        .with_hint("List the columns that you need, or choose a view with the option layout.");
  }
  if (generated.columns.empty()) {
    throw Error(ErrorKind::OptionValue,
                concat("foreign table ", quote(name), " would have no columns"))
        .with_hint("Check the options fillers and layout.");
  }
  explain_choices(generated, name);

  std::vector<NewColumn> columns;
  columns.reserve(generated.columns.size());
  for (const layout::GeneratedColumn& column : generated.columns) {
    columns.push_back({column.name, column.type, binding_option(table.layout(), column.origin),
                       column_comment(column.origin)});
  }
  return columns;
}

// Server-style.
void alter_table(Oid relation, std::span<const NewColumn> columns) {
  StringInfoData sql;
  initStringInfo(&sql);
  appendStringInfo(&sql, "ALTER FOREIGN TABLE %s",
                   quote_qualified_identifier(get_namespace_name(get_rel_namespace(relation)),
                                              get_rel_name(relation)));
  for (const NewColumn& column : columns) {
    // The other types are keywords, which no search_path can hide.
    const bool is_name = column.type.starts_with("text") || column.type.starts_with("bytea") ||
                         column.type.starts_with("jsonb");
    appendStringInfo(&sql, "%s ADD COLUMN %s %s%s", &column == columns.data() ? "" : ",",
                     quote_identifier(to_database(column.name)), is_name ? "pg_catalog." : "",
                     column.type.c_str());
    append_options(&sql, {&column.binding, 1});
  }
  if (SPI_execute(sql.data, false, 0) != SPI_OK_UTILITY) elog(ERROR, "could not add columns");
}

// Server-style.
void add_columns(Oid relation, std::span<const NewColumn> columns) {
  // The memory of one ALTER TABLE grows with the square of its columns, to gigabytes.
  constexpr size_t kColumnsAtOnce = 32;
  for (size_t done = 0; done < columns.size(); done += kColumnsAtOnce) {
    alter_table(relation, columns.subspan(done, std::min(kColumnsAtOnce, columns.size() - done)));
  }
  for (const NewColumn& column : columns) {
    CreateComments(relation, RelationRelationId, get_attnum(relation, to_database(column.name)),
                   message_text(column.comment));
  }
}

// A wrong name in a rule's condition need not wait for the first scan.
void bind_rules(Oid relation) {
  const BoundTable table(relation);
  ServerHost host(table, CurrentMemoryContext);
  const scan::Workspace bound(table.table(), host, decode::Kernels::Scalar);
}

void complete_table(Oid relation) {
  std::string name;
  TableOptions options;
  {
    // ALTER refuses a table that is open.
    const OpenRelation table(relation);
    const bool has_columns = RelationGetNumberOfAttributes(table.get()) > 0;
    if (has_columns || table.get()->rd_rel->relispartition || !is_cobol_table(relation)) return;
    name = to_utf8(RelationGetRelationName(table.get()));
    options = read_options(table.get());
  }
  const bool has_rules = options.shape.rules.has_value();
  const std::vector<NewColumn> columns = columns_for(std::move(options), name);
  call_server([&] { add_columns(relation, columns); });
  if (has_rules) bind_rules(relation);
}

// Server-style.
List* created_tables() {
  const char* query =
      "SELECT objid FROM pg_catalog.pg_event_trigger_ddl_commands() "
      "WHERE command_tag OPERATOR(pg_catalog.=) 'CREATE FOREIGN TABLE'";
  if (SPI_execute(query, true, 0) != SPI_OK_SELECT) elog(ERROR, "could not list the new tables");
  List* tables = NIL;
  for (uint64 i = 0; i < SPI_processed; ++i) {
    bool is_null = false;
    const Datum table = SPI_getbinval(SPI_tuptable->vals[i], SPI_tuptable->tupdesc, 1, &is_null);
    tables = lappend_oid(tables, DatumGetObjectId(table));
  }
  return tables;
}

}  // namespace
}  // namespace cobol_fdw::pg

Datum cobol_fdw_add_columns(PG_FUNCTION_ARGS) {
  using namespace cobol_fdw::pg;
  if (!CALLED_AS_EVENT_TRIGGER(fcinfo)) {
    ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
            errmsg("cobol_fdw_add_columns can only be called as an event trigger"));
  }
  SPI_connect();
  const List* tables = created_tables();
  for (int i = 0; i < list_length(tables); ++i) {
    guard([&] { complete_table(list_nth_oid(tables, i)); });
  }
  SPI_finish();
  PG_RETURN_VOID();
}
