#include "cobol_fdw/pg/sql/column_ddl.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/server/memory.hpp"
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

std::string options_sql(const Settings& settings, std::string_view verb) {
  std::vector<std::string> options;
  for (const Setting& setting : settings) {
    const char* value = call_server([&] { return quote_literal_cstr(to_database(setting.value)); });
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

std::vector<std::string> omitted_fields(const TableOptions& options) {
  std::vector<std::string> fields;
  for (std::string_view rest = options.omitted_fields; !rest.empty();) {
    const size_t end = std::min(rest.find(';'), rest.size());
    fields.emplace_back(strip(rest.substr(0, end)));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  return fields;
}

void set_omitted_fields(Oid relation, const TableOptions& options,
                        const std::vector<std::string>& fields) {
  if (fields == omitted_fields(options)) return;
  if (fields.empty()) return run_sql(alter_sql(relation) + " OPTIONS (DROP omitted_fields)");
  const Settings settings = {{"omitted_fields", join(fields, "; ")}};
  run_sql(alter_sql(relation) +
          options_sql(settings, options.omitted_fields.empty() ? "ADD " : "SET "));
}

}  // namespace cobol_fdw::pg
