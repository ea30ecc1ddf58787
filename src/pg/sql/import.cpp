// IMPORT FOREIGN SCHEMA: a table for each type of record. The event trigger adds their columns.

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/sql/column_ddl.hpp"
#include "cobol_fdw/pg/sql/ddl.hpp"
#include "cobol_fdw/pg/table/catalog.hpp"

namespace cobol_fdw::pg {
namespace {

using layout::Item;

struct NewTable {
  std::string name;
  Settings settings;
};

std::vector<const Item*> record_types(const table::Table& table) {
  std::vector<const Item*> views;
  for (const Item& item : table.layout().items()) {
    if (table.shape().has_rule(item)) views.push_back(&item);
  }
  const std::vector<Item*>& records = table.layout().root().children;
  if (views.empty()) views.assign(records.begin(), records.end());
  return views;
}

// Whether choosing a view leaves an item out.
bool is_in_alternative(const Item& item, const Item& view) {
  for (const Item* at = &item; at != nullptr; at = at->parent) {
    for (const Item* chosen = &view; at->has_alternatives() && chosen != nullptr;
         chosen = chosen->parent) {
      if (chosen != at && chosen->storage == at->storage) return true;
    }
  }
  return false;
}

// `parent` and `unnest` go only to the tables that they suit.
Settings settings_for(const Item& view, const table::Table& table, Settings settings) {
  const layout::Layout& layout = table.layout();
  const table::Shape& shape = table.shape();
  std::erase_if(settings, [&](const Setting& setting) {
    return setting.name == "parent" ||
           (setting.name == "unnest" && is_in_alternative(*shape.row().item, view));
  });
  if (view.has_alternatives() || shape.has_rule(view)) {
    settings.push_back({"layout", layout.spelling_of(view)});
  }

  if (const auto parents = shape.parent_option_for(view)) settings.push_back({"parent", *parents});
  return settings;
}

std::vector<NewTable> plan_tables(const ImportForeignSchemaStmt* statement, Oid server) {
  const Settings settings = settings_of(statement->options);
  validate(Scope::Table, settings);
  const table::Table table(read_options(with_server_settings(server, settings), GetUserId()));
  if (!table.options().shape.layouts.empty()) {
    throw Error(ErrorKind::OptionValue, R"(IMPORT FOREIGN SCHEMA sets the option "layout" itself)")
        .with_hint("Choose among the tables with LIMIT TO.");
  }

  const table::Names names(table.layout());
  std::set<std::string> taken;
  std::vector<NewTable> tables;
  for (const Item* view : record_types(table)) {
    // A copybook without an 01 has no name of its own to give.
    std::string name = !view->is_written() ? to_utf8(statement->remote_schema)
                       : view->is_filler() ? names.free_name("filler", taken)
                                           : names.name_of(*view);
    taken.insert(name);
    tables.push_back({std::move(name), settings_for(*view, table, settings)});
  }
  return tables;
}

}  // namespace

List* import_schema(ImportForeignSchemaStmt* statement, Oid server) {
  return guard([&] {
    List* commands = NIL;
    for (const NewTable& table : plan_tables(statement, server)) {
      const std::string sql =
          concat("CREATE FOREIGN TABLE ", identifier_sql(table.name), " () SERVER ",
                 identifier_sql(to_utf8(statement->server_name)), options_sql(table.settings));
      call_server([&] { commands = lappend(commands, to_database(sql)); });
    }
    return commands;
  });
}

}  // namespace cobol_fdw::pg
