#include "cobol_fdw/pg/table/privileges.hpp"

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/table/bound_table.hpp"
#include "cobol_fdw/scan/bad_value.hpp"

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

// Server-style. Without a column's name it asks about all of them.
bool may_read(Oid role, Oid relation, const char* column) {
  if (check_enable_rls(relation, role, true) == RLS_ENABLED) return false;
  if (pg_class_aclcheck(relation, role, ACL_SELECT) == ACLCHECK_OK) return true;
  const AttrNumber number = column != nullptr ? get_attnum(relation, column) : InvalidAttrNumber;
  return number != InvalidAttrNumber &&
         pg_attribute_aclcheck(relation, number, role, ACL_SELECT) == ACLCHECK_OK;
}

}  // namespace

void check_may_set(const Settings& settings) {
  for (const auto& [name, value] : settings) {
    if (name == "program") {
      require_role(ROLE_PG_EXECUTE_SERVER_PROGRAM, "pg_execute_server_program",
                   R"(set option "program")");
    } else if (name == "directory") {
      require_file_reader(R"(set option "directory")");
    } else if ((name == "filename" || name == "copybook") && is_absolute(value)) {
      require_file_reader(concat("set option ", quote(name), " to an absolute path"));
    }
  }
}

void confine_to_usable_directory(InputOptions& input, Oid server, Oid role) {
  if (!input.directory || may_use_server(server, role)) return;
  for (const auto* path : {&input.copybook, &input.filename}) {
    if (*path && !is_absolute(**path)) throw no_usage(server, role);
  }
  input.directory.reset();
}

void check_may_read_file(const std::string& path, Oid relation) {
  if (is_absolute(path)) return require_file_reader("read a file by its absolute path");
  const Oid server = call_server([&] { return GetForeignServerIdByRelId(relation); });
  if (!may_use_server(server, GetUserId())) throw no_usage(server, GetUserId());
}

void check_may_select(Oid relation) {
  // The lock comes first, or the table could be dropped or changed after the check.
  const OpenRelation open(relation);
  const bool is_ours = is_cobol_table(relation);
  call_server([&] {
    const char* name = RelationGetRelationName(open.get());
    if (!is_ours) {
      ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
              errmsg("\"%s\" is not a cobol_fdw foreign table", name));
    }
    const AclResult result = pg_class_aclcheck(relation, GetUserId(), ACL_SELECT);
    if (result != ACLCHECK_OK) aclcheck_error(result, OBJECT_FOREIGN_TABLE, name);
  });
}

void withhold_secrets(Error& error, const Access& access, const BoundTable* table) {
  const auto* of_value = dynamic_cast<const scan::ValueError*>(&error);
  const AttrNumber number = of_value != nullptr && of_value->column && table != nullptr
                                ? table->attribute(*of_value->column).number
                                : InvalidAttrNumber;
  const bool may_see = !access.is_behind_barrier && call_server([&] {
    const char* column =
        number != InvalidAttrNumber ? get_attname(access.relation, number, false) : nullptr;
    // The caller of a SECURITY DEFINER function gets its errors.
    return may_read(GetUserId(), access.named_relation, column) &&
           may_read(GetOuterUserId(), access.named_relation, column);
  });
  if (may_see) return;
  error.evidence.clear();
  // Which options would take a value tells of its bytes.
  if (of_value != nullptr) error.hint.clear();
}

}  // namespace cobol_fdw::pg
