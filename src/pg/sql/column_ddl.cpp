#include "cobol_fdw/pg/sql/column_ddl.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
#include "cobol_fdw/pg/server/recovery.hpp"
#include "cobol_fdw/pg/server/text.hpp"

namespace cobol_fdw::pg {
namespace {

// Server-style.
void store_column_options(Oid relation, AttrNumber number, const Settings& settings) {
  ArrayBuildState* texts = nullptr;
  for (const Setting& setting : settings) {
    const char* text = psprintf("%s=%s", to_database(setting.name), to_database(setting.value));
    texts =
        accumArrayResult(texts, CStringGetTextDatum(text), false, TEXTOID, CurrentMemoryContext);
  }
  int column = Anum_pg_attribute_attfdwoptions;
  Datum value = makeArrayResult(texts, CurrentMemoryContext);
  bool is_null = false;

  Relation catalog = table_open(AttributeRelationId, RowExclusiveLock);
  HeapTuple old = SearchSysCacheCopyAttNum(relation, number);
  HeapTuple tuple =
      heap_modify_tuple_by_cols(old, RelationGetDescr(catalog), 1, &column, &value, &is_null);
  CatalogTupleUpdate(catalog, &tuple->t_self, tuple);
  table_close(catalog, RowExclusiveLock);
}

// The first value that a query gives. Its parameters are a table and the name of a column.
std::optional<std::string> look_up(const std::string& query, Oid relation,
                                   const Attribute& column) {
  const MemoryScope scope(CurrentMemoryContext);
  const char* value = call_server([&]() -> const char* {
    Oid types[] = {OIDOID, TEXTOID};
    Datum values[] = {ObjectIdGetDatum(relation),
                      CStringGetTextDatum(to_database(column.definition.name))};
    // No operator or function of the caller's can then stand in for the catalog's.
    const int level = NewGUCNestLevel();
    set_config_option("search_path", "pg_catalog, pg_temp", PGC_USERSET, PGC_S_SESSION,
                      GUC_ACTION_SAVE, true, 0, false);
    SPI_execute_with_args(query.c_str(), lengthof(types), types, values, nullptr, false, 1);
    AtEOXact_GUC(true, level);
    if (SPI_processed == 0) return nullptr;
    return SPI_getvalue(SPI_tuptable->vals[0], SPI_tuptable->tupdesc, 1);
  });
  return value != nullptr ? std::optional(to_utf8(value)) : std::nullopt;
}

// A new type reaches the column in the table and in all that inherit from it.
constexpr std::string_view kFamily =
    "WITH RECURSIVE family (id) AS"
    " (SELECT $1 UNION SELECT inhrelid FROM pg_inherits, family WHERE inhparent = id),"
    " member AS (SELECT id, attnum, attinhcount, relkind, reltype, typarray"
    " FROM family JOIN pg_attribute ON attrelid = id AND attname = $2"
    " JOIN pg_class ON pg_class.oid = id JOIN pg_type ON pg_type.oid = reltype) ";

}  // namespace

NewColumn::NewColumn(const table::GeneratedColumn& column, const layout::Layout& layout,
                     const TableOptions& options, const table::PlaceMaker& places)
    : name(column.name),
      type(column.type),
      settings{binding_option(layout, column.origin)},
      comment(column_comment(column.origin)) {
  if (!column.origin.is_field()) return;
  const table::RememberedPlace place =
      places.place_of(column.origin.address, settings.front().value, options.values.float_format);
  settings.push_back({"place", to_string(place)});
}

void add_columns(Oid relation, std::span<const NewColumn> columns) {
  // The memory of one ALTER TABLE grows with the square of its columns, to gigabytes.
  constexpr size_t kColumnsAtOnce = 32;
  std::vector<std::string> clauses;
  for (const NewColumn& column : columns) {
    clauses.push_back(concat(" ADD COLUMN ", identifier_sql(column.name), ' ',
                             type_sql(column.type), options_sql(column.settings)));
    if (clauses.size() < kColumnsAtOnce && &column != &columns.back()) continue;
    run_sql(alter_sql(relation) + join(clauses, ","));
    clauses.clear();
  }
  for (const NewColumn& column : columns) set_comment(relation, column.name, column.comment);
}

std::string alter_sql(Oid relation) {
  const bool is_foreign =
      call_server([&] { return get_rel_relkind(relation) == RELKIND_FOREIGN_TABLE; });
  const char* name = call_server([&] {
    return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relation)),
                                      get_rel_name(relation));
  });
  return concat(is_foreign ? "ALTER FOREIGN TABLE " : "ALTER TABLE ", to_utf8(name));
}

std::string identifier_sql(const std::string& name) {
  return to_utf8(call_server([&] { return quote_identifier(to_database(name)); }));
}

std::string type_sql(const std::string& type) {
  // The other types are keywords, which no search_path can hide.
  const bool is_name =
      type.starts_with("text") || type.starts_with("bytea") || type.starts_with("jsonb");
  return is_name ? "pg_catalog." + type : type;
}

std::string options_sql(const Settings& settings, const Settings* old) {
  std::vector<std::string> options;
  for (const Setting& setting : settings) {
    const char* value = call_server([&] { return quote_literal_cstr(to_database(setting.value)); });
    const std::string_view verb = old == nullptr ? ""
                                  : std::ranges::count(*old, setting.name, &Setting::name) > 0
                                      ? "SET "
                                      : "ADD ";
    options.push_back(concat(verb, identifier_sql(setting.name), ' ', to_utf8(value)));
  }
  return concat(" OPTIONS (", join(options, ", "), ")");
}

void run_sql(const std::string& sql) {
  // SPI leaves its own memory context as the current one.
  const MemoryScope scope(CurrentMemoryContext);
  call_server([&] {
    if (SPI_execute(to_database(sql), false, 0) < 0)
      elog(ERROR, "could not run \"%s\"", sql.c_str());
  });
}

std::optional<std::string> refusal_of(const std::function<void()>& change) {
  std::optional<std::string> refusal;
  attempt_each(
      1, Rollback::Subtransaction, [&](size_t) { guard([&] { change(); }); },
      [&](size_t, const ErrorData* error) { refusal = to_utf8(error->message); });
  return refusal;
}

Oid defining_table(Oid relation, const Attribute& column) {
  const auto parent = look_up(
      "SELECT inhparent FROM pg_inherits, pg_attribute"
      " WHERE inhrelid = $1 AND attrelid = inhparent AND attname = $2",
      relation, column);
  return parent ? defining_table(static_cast<Oid>(std::stoul(*parent)), column) : relation;
}

std::optional<std::string> retyping_obstacle(Oid relation, const Attribute& column) {
  if (defining_table(relation, column) != relation) return "it is inherited";
  // PostgreSQL would convert, and perhaps round, the values that an ordinary table holds.
  return look_up(
      concat(kFamily,
             "SELECT pg_describe_object(classid, objid, objsubid) || ' depends on it'"
             " FROM pg_depend, member WHERE deptype = 'n'"
             " AND (refclassid = 'pg_class'::regclass AND refobjid = id AND refobjsubid = attnum"
             " AND classid <> 'pg_constraint'::regclass"
             " OR refclassid = 'pg_type'::regclass AND refobjid IN (reltype, typarray)"
             " AND objsubid > 0)"
             " UNION ALL SELECT 'table ' || id::regclass || ' holds values of it'"
             " FROM member WHERE relkind <> 'f' ORDER BY 1"),
      relation, column);
}

std::optional<std::string> expression_over(Oid relation, const Attribute& column) {
  return look_up(concat(kFamily,
                        "SELECT pg_describe_object(classid, objid, objsubid) || ' depends on it'"
                        " FROM pg_depend, member WHERE refclassid = 'pg_class'::regclass"
                        " AND refobjid = id AND refobjsubid = attnum"
                        " AND classid IN ('pg_constraint'::regclass, 'pg_attrdef'::regclass)"
                        " AND NOT EXISTS (SELECT FROM pg_constraint WHERE oid = objid"
                        " AND classid = 'pg_constraint'::regclass AND contype = 'n') ORDER BY 1"),
                 relation, column);
}

void remember_place(Oid relation, const Attribute& column, const table::RememberedPlace& place) {
  Settings settings = column.definition.settings;
  std::erase_if(settings, [](const Setting& setting) { return setting.name == "place"; });
  settings.push_back({"place", to_string(place)});
  call_server([&] { store_column_options(relation, column.number, settings); });
}

void set_comment(Oid relation, const std::string& column, const std::string& comment) {
  call_server([&] {
    CreateComments(relation, RelationRelationId, get_attnum(relation, to_database(column)),
                   message_text(comment));
  });
}

void set_omitted_fields(Oid relation, const std::vector<table::OmittedField>& fields) {
  const Settings old = read_settings(relation).table;
  const Setting setting{"omitted_fields", to_string(fields)};
  const auto found = std::ranges::find(old, setting.name, &Setting::name);
  if (setting.value == (found != old.end() ? found->value : "")) return;
  run_sql(alter_sql(relation) +
          (fields.empty() ? " OPTIONS (DROP omitted_fields)" : options_sql({setting}, &old)));
}

}  // namespace cobol_fdw::pg
