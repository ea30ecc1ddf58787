// cobol_load: an INSERT ... SELECT that writes its rows as COPY does. All of this is server-style.

#include "cobol_fdw/pg/exec/loading.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/table/catalog.hpp"

namespace cobol_fdw::pg {
namespace {

Relation open_relation(Oid id, LOCKMODE mode) {
  Relation relation = try_relation_open(id, mode);
  if (relation == nullptr) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
            errmsg("relation with OID %u does not exist", id));
  }
  return relation;
}

const char* qualified_name(Relation relation) {
  return quote_qualified_identifier(get_namespace_name(RelationGetNamespace(relation)),
                                    RelationGetRelationName(relation));
}

const char* common_columns(Relation source, Relation target) {
  StringInfo list = makeStringInfo();
  for (int i = 0; i < RelationGetNumberOfAttributes(target); ++i) {
    const auto* column = TupleDescAttr(RelationGetDescr(target), i);
    const char* name = NameStr(column->attname);
    if (column->attisdropped || get_attnum(RelationGetRelid(source), name) <= 0) continue;
    appendStringInfo(list, "%s%s", list->len > 0 ? ", " : "", quote_identifier(name));
  }
  if (list->len == 0) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg(R"(relations "%s" and "%s" have no column name in common)",
                   RelationGetRelationName(source), RelationGetRelationName(target)));
  }
  return list->data;
}

// cobol_read is in the schema of the function that has been called.
const char* rows_of(Relation source, const char* filename, Oid function) {
  if (filename == nullptr) return qualified_name(source);
  const char* schema = quote_identifier(get_namespace_name(get_func_namespace(function)));
  return psprintf("%s.cobol_read(NULL::%s, %s::pg_catalog.text)", schema, qualified_name(source),
                  quote_literal_cstr(filename));
}

}  // namespace
}  // namespace cobol_fdw::pg

using namespace cobol_fdw::pg;

// It cannot be strict, since the file name is usually NULL.
SQL_FUNCTION(cobol_load) {
  if (PG_ARGISNULL(0) || PG_ARGISNULL(1)) PG_RETURN_NULL();
  const char* filename = PG_ARGISNULL(2) ? nullptr : text_to_cstring(PG_GETARG_TEXT_PP(2));

  Relation source = open_relation(PG_GETARG_OID(0), AccessShareLock);
  if (!guard([&] { return is_cobol_table(RelationGetRelid(source)); })) {
    ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
            errmsg("\"%s\" is not a cobol_fdw foreign table", RelationGetRelationName(source)));
  }
  Relation target = open_relation(PG_GETARG_OID(1), RowExclusiveLock);
  const char* columns = common_columns(source, target);
  const char* text = psprintf("INSERT INTO %s (%s) SELECT %s FROM %s", qualified_name(target),
                              columns, columns, rows_of(source, filename, fcinfo->flinfo->fn_oid));

  const uint64 rows = run_load(text, RelationGetRelid(source), target);
  relation_close(target, NoLock);
  relation_close(source, NoLock);
  PG_RETURN_INT64(static_cast<int64>(rows));
}
