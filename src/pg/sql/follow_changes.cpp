// The event triggers that keep what a table remembers in step with its user's own changes.

#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/sql/column_ddl.hpp"

namespace cobol_fdw::pg {
namespace {

template <typename Test>
bool any_command(const AlterTableStmt* statement, Test test) {
  for (const AlterTableCmd* command : Each<AlterTableCmd>(statement->cmds)) {
    if (test(command)) return true;
  }
  return false;
}

bool is_drop(const AlterTableCmd* command) {
  return command->subtype == AT_DropColumn;
}

// A restore sets each column's options in a statement of its own, with the place among them.
bool may_move_fields(const AlterTableCmd* command) {
  if (command->subtype != AT_AlterColumnGenericOptions)
    return command->subtype == AT_GenericOptions;
  for (const DefElem* option : Each<DefElem>(castNode(List, command->def))) {
    if (strcmp(option->defname, "place") == 0) return false;
  }
  return true;
}

// Our tables that a statement changes. The user must own the one that it names, as it requires.
std::vector<Oid> tables_of(AlterTableStmt* statement, bool with_children) {
  const auto ours_among = [&](Oid named, LOCKMODE mode) {
    const List* family = call_server([&] {
      return with_children ? find_all_inheritors(named, mode, nullptr) : lappend_oid(NIL, named);
    });
    std::vector<Oid> tables;
    for (int i = 0; i < list_length(family); ++i) {
      if (is_cobol_table(list_nth_oid(family, i))) tables.push_back(list_nth_oid(family, i));
    }
    return tables;
  };
  const Oid unlocked =
      call_server([&] { return RangeVarGetRelid(statement->relation, NoLock, true); });
  if (!OidIsValid(unlocked) || ours_among(unlocked, NoLock).empty()) return {};
  const Oid named =
      call_server([&] { return AlterTableLookupRelation(statement, AccessExclusiveLock); });
  return OidIsValid(named) ? ours_among(named, AccessExclusiveLock) : std::vector<Oid>();
}

// Nothing of a dropped column reaches a dump, so the table has to say which fields it left out.
void note_dropped_fields(Oid relation, const AlterTableStmt* statement) {
  const TableSettings settings = read_settings(relation);
  const TableOptions options = table_options(settings.server, settings.table);
  std::vector<table::OmittedField> omitted = table::parse_omitted_fields(options.omitted_fields);
  bool has_memory = !omitted.empty();
  const bool is_named =
      relation == call_server([&] { return RangeVarGetRelid(statement->relation, NoLock, true); });
  {
    const OpenRelation open(relation);
    for (const Attribute& attribute : read_attributes(open.get())) {
      const table::ColumnDefinition& column = attribute.definition;
      const ColumnOptions own = column_options(options, column.settings);
      has_memory = has_memory || own.place;
      const auto drops_it = [&](const AlterTableCmd* command) {
        return is_drop(command) && to_utf8(command->name) == column.name;
      };
      // A child keeps a column that it has also declared itself.
      const bool stays =
          !is_named &&
          TupleDescAttr(RelationGetDescr(open.get()), attribute.number - 1)->attislocal;
      if (own.source || stays || !any_command(statement, drops_it)) continue;
      omitted.push_back({own.field.value_or(column.name)});
      if (own.place && own.field) omitted.back().place = table::parse_place(*own.place);
    }
  }
  if (has_memory) set_omitted_fields(relation, omitted);
}

// Where the copybook cannot be read now, the places stay out of date, and are not compared.
void follow_options(Oid relation) try {
  const OpenRelation open(relation);
  const table::PlaceMaker places = read_settings(relation).place_maker();
  const TableOptions options = read_options(open.get());
  std::optional<table::Table> table;
  std::optional<table::Binder> binder;
  for (const Attribute& attribute : read_attributes(open.get())) {
    const table::ColumnDefinition& column = attribute.definition;
    const ColumnOptions own = column_options(options, column.settings);
    if (!own.place) continue;
    const table::RememberedPlace old = table::parse_place(*own.place);
    if (old.options == places.digest(own.field)) continue;

    if (!binder) {
      table.emplace(options);
      binder.emplace(table->layout(), table->shape());
    }
    try {
      const table::Origin origin = binder->find(column.name, own, column.element_type.has_value());
      if (!origin.is_field()) continue;
      table::RememberedPlace place =
          places.place_of(origin.address, own.field, own.values.float_format);
      place.type = old.type;  // until cobol_refresh gives the column another
      remember_place(relation, attribute, place);
    } catch (const Error&) {
      continue;
    }
  }
} catch (const Error&) {
  return;
}

// Server-style.
List* tables_of_server(const char* name) {
  const Oid server = get_foreign_server_oid(name, false);
  List* tables = NIL;
  Relation catalog = table_open(ForeignTableRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, nullptr, 0, nullptr);
  while (HeapTuple tuple = systable_getnext(scan)) {
    const auto* table = reinterpret_cast<Form_pg_foreign_table>(GETSTRUCT(tuple));
    if (table->ftserver == server) tables = lappend_oid(tables, table->ftrelid);
  }
  systable_endscan(scan);
  table_close(catalog, AccessShareLock);
  return tables;
}

void follow_server(const AlterForeignServerStmt* statement) {
  const List* tables = call_server([&] { return tables_of_server(statement->servername); });
  for (int i = 0; i < list_length(tables); ++i) {
    const Oid relation = list_nth_oid(tables, i);
    if (!is_cobol_table(relation)) continue;
    // The lock keeps other changes to the columns out, but not queries.
    call_server([&] { LockRelationOid(relation, ShareUpdateExclusiveLock); });
    if (is_cobol_table(relation)) follow_options(relation);
  }
}

void follow(const EventTriggerData& event) {
  const bool is_before = strcmp(event.event, "ddl_command_start") == 0;
  if (const auto* server = AS_NODE(AlterForeignServerStmt, event.parsetree)) {
    if (!is_before) follow_server(server);
  }
  auto* statement = AS_NODE(AlterTableStmt, event.parsetree);
  if (statement == nullptr || !any_command(statement, is_before ? is_drop : may_move_fields))
    return;
  for (const Oid relation : tables_of(statement, is_before && statement->relation->inh)) {
    is_before ? note_dropped_fields(relation, statement) : follow_options(relation);
  }
}

}  // namespace
}  // namespace cobol_fdw::pg

SQL_FUNCTION(cobol_fdw_follow_changes) {
  if (!CALLED_AS_EVENT_TRIGGER(fcinfo)) {
    ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
            errmsg("cobol_fdw_follow_changes can only be called as an event trigger"));
  }
  SPI_connect();
  cobol_fdw::pg::guard(
      [&] { cobol_fdw::pg::follow(*reinterpret_cast<EventTriggerData*>(fcinfo->context)); });
  SPI_finish();
  PG_RETURN_VOID();
}
