#include "cobol_fdw/pg/table/privileges.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/options/remote.hpp"
#include "cobol_fdw/options/value.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/recovery.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/table/bound_table.hpp"
#include "cobol_fdw/scan/errors/bad_value.hpp"

namespace cobol_fdw::pg {
namespace {

bool is_absolute(const std::string& path) {
  return path.starts_with('/');
}

void require_role(Oid role, std::string_view role_name, std::string_view action) {
  if (call_server([&] { return has_privs_of_role(GetUserId(), role); })) return;
  throw Error(ErrorKind::PermissionDenied, concat("permission denied to ", action))
      .with_detail(concat("Only roles with privileges of the ", quote(role_name), " role may."));
}

void require_file_reader(std::string_view action) {
  require_role(ROLE_PG_READ_SERVER_FILES, "pg_read_server_files", action);
}

bool may_use_server(Oid server, Oid role) {
  return call_server([&] { return has_server_usage(server, role); });
}

Error no_usage(Oid server, Oid role) {
  const char* server_name = call_server([&] { return GetForeignServer(server)->servername; });
  const char* role_name = call_server([&] { return GetUserNameFromId(role, false); });
  return Error(ErrorKind::PermissionDenied,
               concat("permission denied for foreign server ", to_utf8(server_name)))
      .with_detail(concat("Role ", quote(to_utf8(role_name)),
                          " needs USAGE on it for paths in its directory."));
}

// Server-style. A child may have columns that its parent lacks.
bool has_all_columns(Oid parent, Oid child) {
  Relation relation = relation_open(child, NoLock);
  bool has_all = true;
  for (int i = 0; i < RelationGetNumberOfAttributes(relation) && has_all; ++i) {
    const auto* column = TupleDescAttr(RelationGetDescr(relation), i);
    has_all = column->attisdropped || get_attnum(parent, NameStr(column->attname)) > 0;
  }
  relation_close(relation, NoLock);
  return has_all;
}

// Server-style. Without a column's name it asks about the whole record.
bool may_read(Oid role, const Access& access, const char* column) {
  const Oid named = access.named_relation;
  if (check_enable_rls(named, role, true) == RLS_ENABLED) return false;
  const auto may_select = [&](Oid relation) {
    return pg_class_aclcheck(relation, role, ACL_SELECT) == ACLCHECK_OK;
  };
  const AttrNumber number = column != nullptr ? get_attnum(named, column) : InvalidAttrNumber;
  if (number != InvalidAttrNumber) {
    return may_select(named) ||
           pg_attribute_aclcheck(named, number, role, ACL_SELECT) == ACLCHECK_OK;
  }
  return may_select(access.relation) ||
         (may_select(named) && has_all_columns(named, access.relation));
}

bool may_see(const Access& access, AttrNumber number) {
  return !access.is_behind_barrier && call_server([&] {
    const char* column =
        number != InvalidAttrNumber ? get_attname(access.relation, number, false) : nullptr;
    // The caller of a SECURITY DEFINER function gets its errors, so that role is checked too.
    return may_read(GetUserId(), access, column) && may_read(GetOuterUserId(), access, column);
  });
}

// Server-style. Whether each table and view of a query, and of those around it, may be read. One
// column is enough, since a query of that column would connect too.
bool may_select_everywhere(const PlannerInfo* root) {
  for (; root != nullptr; root = root->parent_root) {
    for (RangeTblEntry* entry : Each<RangeTblEntry>(root->parse->rtable)) {
      const auto [privileges, reader] = required_privileges(root->parse, entry);
      const Oid role = OidIsValid(reader) ? reader : GetUserId();
      if ((privileges & ACL_SELECT) != 0 &&
          pg_class_aclcheck(entry->relid, role, ACL_SELECT) != ACLCHECK_OK &&
          pg_attribute_aclcheck_all(entry->relid, role, ACL_SELECT, ACLMASK_ANY) != ACLCHECK_OK) {
        return false;
      }
    }
  }
  return true;
}

bool may_read_file(const std::string& path, Oid relation) try {
  check_may_read_file(path, relation);
  return true;
} catch (const Error&) {
  return false;
}

// Server-style. The query that lists a record, or null until the extension has been updated to 1.1.
const char* inspecting_query(Oid relation, uint64_t record, const char* file) {
  const ForeignServer* server = GetForeignServer(GetForeignServerIdByRelId(relation));
  const Oid schema = get_func_namespace(GetForeignDataWrapper(server->fdwid)->fdwhandler);
  const Oid types[] = {REGCLASSOID, INT8OID, TEXTOID};
  const Oid function = GetSysCacheOid3(
      PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("cobol_inspect"),
      PointerGetDatum(buildoidvector(types, lengthof(types))), ObjectIdGetDatum(schema));
  if (!OidIsValid(function)) return nullptr;
  const char* table = DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(relation)));
  return psprintf("SELECT * FROM %s(%s, " UINT64_FORMAT "%s%s);",
                  DatumGetCString(DirectFunctionCall1(regprocout, ObjectIdGetDatum(function))),
                  quote_literal_cstr(table), static_cast<uint64>(record), file ? ", " : "",
                  file ? quote_literal_cstr(file) : "");
}

// The hint is given only where its query would work for this user.
void offer_inspection(scan::ValueError& error, const Access& access) {
  const Oid relation = access.relation;
  if (access.reads_value || !may_see({relation, relation}, InvalidAttrNumber)) return;
  const InputOptions own = named_inputs(read_settings(relation).table);
  const bool names_file = !error.file.empty() && may_read_file(error.file, relation);
  if (!names_file && (error.file.empty() ? !own.program : own.filename != error.file)) return;
  const char* query = call_server([&] {
    return inspecting_query(relation, error.record_number,
                            names_file ? message_text(error.file) : nullptr);
  });
  if (query == nullptr) return;
  error.hint += concat(error.hint.empty() ? "" : " ", "To see the record, run: ", to_utf8(query));
}

// Throws unless a relation is one of ours, which the session's settings allow to be read.
void check_is_ours(const OpenRelation& open) {
  const bool is_ours = is_cobol_table(RelationGetRelid(open.get()));
  call_server([&] {
    if (!is_ours) {
      ereport(
          ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
          errmsg("\"%s\" is not a cobol_fdw foreign table", RelationGetRelationName(open.get())));
    }
    if (foreign_tables_are_restricted()) {
      ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
              errmsg("access to non-system foreign table is restricted"));
    }
  });
}

}  // namespace

void check_may_set(Scope scope, const Settings& settings) {
  for (const Setting& setting : settings) {
    const auto& [name, value] = setting;
    const std::string action = concat("set option ", quote(name));
    switch (traits_of(name).privilege) {
      case Privilege::ExecutePrograms:
        require_role(ROLE_PG_EXECUTE_SERVER_PROGRAM, "pg_execute_server_program", action);
        break;
      case Privilege::ReadFiles:
        require_file_reader(action);
        break;
      case Privilege::ReadFilesIfAbsolute:
        if (is_absolute(value)) require_file_reader(action + " to an absolute path");
        break;
      case Privilege::WriteFilesIfTrue:
        // A table can only turn writing off.
        if (scope == Scope::Server && OptionValue(setting, false).boolean()) {
          require_role(ROLE_PG_WRITE_SERVER_FILES, "pg_write_server_files", action);
        }
        break;
      case Privilege::None:
        break;
    }
  }
}

void confine_to_usable_directory(InputOptions& input, Oid server, Oid role) {
  if (!input.directory || may_use_server(server, role)) return;
  for (const auto* path : {&input.copybook, &input.filename}) {
    if (*path && (is_remote(input) || !is_absolute(**path))) throw no_usage(server, role);
  }
  input.directory.reset();
}

void check_may_read_file(const std::string& path, Oid relation) {
  if (is_absolute(path)) return require_file_reader("read a file by its absolute path");
  const Oid server = call_server([&] { return GetForeignServerIdByRelId(relation); });
  if (!may_use_server(server, GetUserId())) throw no_usage(server, GetUserId());
}

void check_may_plan(const PlannerInfo* root, Oid relation) {
  const auto is_url_directory = [](const Setting& setting) {
    return setting.name == "directory" && is_url(setting.value);
  };
  if (std::ranges::none_of(read_settings(relation).server, is_url_directory)) return;
  if (call_server([&] { return may_select_everywhere(root); })) return;
  throw Error(ErrorKind::PermissionDenied, "permission denied to plan a scan of a URL");
}

bool may_see_whole_input(Oid relation, const InputOptions& input) {
  return call_server([&] { return owns_relation(relation, GetUserId()); }) ||
         (input.filename && may_read_file(*input.filename, relation));
}

void check_may_select(Oid relation) {
  // The lock comes first, or the table could be dropped or changed after the check.
  const OpenRelation open(relation);
  check_is_ours(open);
  call_server([&] {
    const AclResult result = pg_class_aclcheck(relation, GetUserId(), ACL_SELECT);
    if (result == ACLCHECK_OK) return;
    aclcheck_error(result, OBJECT_FOREIGN_TABLE, RelationGetRelationName(open.get()));
  });
}

void lock_own_table(Oid relation, LOCKMODE mode) {
  const OpenRelation open(relation);
  check_is_ours(open);
  call_server([&] {
    if (!owns_relation(relation, GetUserId())) {
      aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_FOREIGN_TABLE, RelationGetRelationName(open.get()));
    }
    LockRelationOid(relation, mode);
  });
}

void withhold_secrets(Error& error, const Access& access, const BoundTable* table) {
  auto* of_value = dynamic_cast<scan::ValueError*>(&error);
  const AttrNumber number = of_value != nullptr && of_value->column && table != nullptr
                                ? table->attribute(*of_value->column).number
                                : InvalidAttrNumber;
  if (may_see(access, number)) {
    if (of_value != nullptr) offer_inspection(*of_value, access);
    return;
  }
  error.evidence.clear();
  // A hint names the options that would accept the value, which gives away something of its bytes.
  if (of_value != nullptr) error.hint.clear();
}

ServerError without_secrets(const TypeError& error, const Access& access, const BoundTable& table) {
  ErrorData* data = error.error.data;
  const Attribute& attribute = table.attribute(error.column);
  const bool withholds = !is_about_the_session(*data) && !may_see(access, attribute.number);
  call_server([&] {
    if (withholds) {
      data->message = psprintf("type %s refuses a value of column \"%s\"",
                               format_type_be(attribute.type.declared),
                               message_text(attribute.definition.name));
      data->detail = data->hint = data->context = data->internalquery = nullptr;
      data->schema_name = data->table_name = data->column_name = nullptr;
      data->datatype_name = data->constraint_name = nullptr;
      data->cursorpos = data->internalpos = 0;
    }
    if (error.context.empty()) return;
    char* record = message_text(error.context);
    data->context = data->context != nullptr ? psprintf("%s\n%s", record, data->context) : record;
  });
  return error.error;
}

}  // namespace cobol_fdw::pg
