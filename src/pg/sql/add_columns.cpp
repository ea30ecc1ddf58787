// The event trigger that gives a table without columns those of its copybook.

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/sql/column_ddl.hpp"
#include "cobol_fdw/pg/table/host.hpp"
#include "cobol_fdw/scan/scan_context.hpp"

namespace cobol_fdw::pg {
namespace {

void explain_choices(const table::GeneratedColumns& generated, const std::string& table) {
  if (generated.fell_back_to_arrays) {
    send_notice(concat("foreign table ", quote(table), " has arrays for its OCCURS items"),
                concat("A column for each occurrence would make more than ", table::kMaxColumns,
                       " columns."),
                "");
  }
  if (generated.unruled_alternatives.empty()) return;
  constexpr size_t kMaxNames = 5;
  std::vector<std::string> names;
  for (const layout::Item* view : generated.unruled_alternatives) {
    names.push_back(names.size() < kMaxNames ? quote(view->name()) : "...");
    if (names.size() > kMaxNames) break;
  }
  send_notice(concat("foreign table ", quote(table), " has views that share their bytes"),
              concat("Nothing says when these are in use, so they are read in every record: ",
                     join(names, ", "), "."),
              "Say so in the option rules, or choose one with the option layout.");
}

void check_column_count(size_t count, const std::string& table) {
  if (count > table::kMaxColumns) {
    throw Error(ErrorKind::LimitExceeded,
                concat("foreign table ", quote(table), " would have more than ", table::kMaxColumns,
                       " columns"))
        .with_hint("List the columns that you need, or choose a view with the option layout.");
  }
  if (count == 0) {
    throw Error(ErrorKind::OptionValue,
                concat("foreign table ", quote(table), " would have no columns"))
        .with_hint("Check the options fillers and layout.");
  }
}

// A wrong name in a rule's condition need not wait for the first scan.
void bind_rules(Oid relation) {
  const BoundTable table(relation);
  ServerHost host(table, CurrentMemoryContext);
  const scan::ScanContext bound(table.table(), host, decode::Kernels::Scalar);
}

// The tables of one IMPORT FOREIGN SCHEMA have the same copybook and rules, so what follows from
// those is worked out for the first table only.
class TableCompleter {
 public:
  void complete(Oid relation) {
    std::string name;
    TableOptions options;
    {
      // ALTER refuses a table that is open.
      const OpenRelation open(relation);
      const bool has_columns = RelationGetNumberOfAttributes(open.get()) > 0;
      if (has_columns || open.get()->rd_rel->relispartition || !is_cobol_table(relation)) return;
      name = to_utf8(RelationGetRelationName(open.get()));
      options = read_options(open.get());
    }

    auto table = std::make_unique<const table::Table>(std::move(options), last_.get());
    const bool is_like_last = table->has_same_rules(last_.get());
    if (!is_like_last) names_.emplace(table->layout());
    last_ = std::move(table);

    add_columns(relation, columns_of(*last_, name, read_settings(relation).place_maker()));
    if (!is_like_last && last_->options().shape.rules) bind_rules(relation);
  }

 private:
  std::vector<NewColumn> columns_of(const table::Table& table, const std::string& name,
                                    const table::PlaceMaker& places) const {
    const table::GeneratedColumns generated =
        table::generate_columns(table.layout(), table.shape(), names_.value(), table.options());
    check_column_count(generated.columns.size(), name);
    explain_choices(generated, name);

    std::vector<NewColumn> columns;
    columns.reserve(generated.columns.size());
    for (const table::GeneratedColumn& column : generated.columns) {
      columns.emplace_back(column, table.layout(), table.options(), places);
    }
    return columns;
  }

  std::unique_ptr<const table::Table> last_;
  std::optional<table::Names> names_;
};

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

SQL_FUNCTION(cobol_fdw_add_columns) {
  using namespace cobol_fdw::pg;
  if (!CALLED_AS_EVENT_TRIGGER(fcinfo)) {
    ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
            errmsg("cobol_fdw_add_columns can only be called as an event trigger"));
  }
  SPI_connect();
  const List* tables = created_tables();
  guard([&] {
    TableCompleter completer;
    MemoryContext memory = make_child_context(CurrentMemoryContext);
    for (int i = 0; i < list_length(tables); ++i) {
      MemoryContextReset(memory);
      const MemoryScope scope(memory);
      completer.complete(list_nth_oid(tables, i));
    }
  });
  SPI_finish();
  PG_RETURN_VOID();
}
