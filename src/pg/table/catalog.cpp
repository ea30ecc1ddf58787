#include "cobol_fdw/pg/table/catalog.hpp"

#include "cobol_fdw/options/remote.hpp"
#include "cobol_fdw/pg/extension.hpp"
#include "cobol_fdw/pg/server/guard.hpp"
#include "cobol_fdw/pg/server/lists.hpp"
#include "cobol_fdw/pg/server/text.hpp"
#include "cobol_fdw/pg/table/privileges.hpp"
#include "cobol_fdw/storage/remote/remote_storage.hpp"

namespace cobol_fdw::pg {
namespace {

using layout::TypeKind;

layout::ColumnType column_type(const ValueType& type) {
  const auto precision = [&](int32 bias) {
    return type.modifier < 0 ? std::nullopt : std::optional<int>(type.modifier - bias);
  };
  switch (type.base) {
    case INT2OID:
      return {TypeKind::Smallint};
    case INT4OID:
      return {TypeKind::Integer};
    case INT8OID:
      return {TypeKind::Bigint};
    case NUMERICOID:
      return numeric_type(type.modifier);
    case FLOAT4OID:
      return {TypeKind::Real};
    case FLOAT8OID:
      return {TypeKind::Double};
    case TEXTOID:
    case VARCHAROID:
      return {TypeKind::Text, precision(VARHDRSZ)};
    case BYTEAOID:
      return {TypeKind::Bytea};
    case BOOLOID:
      return {TypeKind::Boolean};
    case DATEOID:
      return {TypeKind::Date};
    case TIMEOID:
      return {TypeKind::Time, precision(0)};
    case TIMESTAMPOID:
      return {TypeKind::Timestamp, precision(0)};
    case JSONBOID:
      return {TypeKind::Jsonb};
    default:
      return {TypeKind::Other};
  }
}

// Server-style.
bool may_contain_domain(Oid type) {
  switch (get_typtype(type)) {
    case TYPTYPE_DOMAIN:
    case TYPTYPE_COMPOSITE:
      return true;
    case TYPTYPE_RANGE:
      return may_contain_domain(get_range_subtype(type));
    case TYPTYPE_MULTIRANGE:
      return may_contain_domain(get_multirange_range(type));
    default:
      const Oid element = get_element_type(type);
      return OidIsValid(element) && may_contain_domain(element);
  }
}

// Server-style.
ValueType value_type(Oid declared, int32 modifier) {
  ValueType type{declared, InvalidOid, modifier};
  type.base = getBaseTypeAndTypmod(declared, &type.modifier);
  get_typlenbyvalalign(type.base, &type.length, &type.is_by_value, &type.alignment);
  type.may_contain_domain = may_contain_domain(type.base);
  return type;
}

Attribute read_attribute(Relation relation, Form_pg_attribute form) {
  Attribute attribute;
  attribute.number = form->attnum;
  const List* options = call_server([&] {
    attribute.type = value_type(form->atttypid, form->atttypmod);
    const Oid element = get_element_type(attribute.type.base);
    if (OidIsValid(element)) attribute.element_type = value_type(element, attribute.type.modifier);
    return GetForeignColumnOptions(RelationGetRelid(relation), form->attnum);
  });

  table::ColumnDefinition& definition = attribute.definition;
  definition.name = to_utf8(NameStr(form->attname));
  definition.type = column_type(attribute.type);
  if (OidIsValid(attribute.element_type.base)) {
    definition.element_type = column_type(attribute.element_type);
  }
  const Oid values = (definition.element_type ? attribute.element_type : attribute.type).base;
  definition.takes_json = values == JSONOID || values == JSONBOID;
  definition.not_null = form->attnotnull;
  definition.settings = settings_of(options);
  return attribute;
}

// As in postgres_fdw, the role's own mapping comes before that for PUBLIC.
Settings user_mapping(Oid server, Oid role) {
  return settings_of(call_server([&]() -> const List* {
    const auto exists = [&](Oid user) {
      return SearchSysCacheExists2(USERMAPPINGUSERSERVER, ObjectIdGetDatum(user),
                                   ObjectIdGetDatum(server));
    };
    return exists(role) || exists(InvalidOid) ? GetUserMapping(role, server)->options : NIL;
  }));
}

void count_descriptors(int change) {
  for (; change > 0; --change) call_server(ReserveExternalFD);
  for (; change < 0; ++change) ReleaseExternalFD();
}

}  // namespace

void serve_remote_storage() {
  storage::remote::hooks = {
      .user_mapping = user_mapping,
      .is_interrupted =
          [] { return (QueryCancelPending || ProcDiePending) && INTERRUPTS_CAN_BE_PROCESSED(); },
      .count_descriptors = count_descriptors,
      .statement = GetCurrentStatementStartTimestamp};
}

layout::ColumnType numeric_type(int32 modifier) {
  if (modifier < VARHDRSZ) return {TypeKind::Numeric};
  // The low 11 bits are the scale, in two's complement.
  const int32 bits = modifier - VARHDRSZ;
  return {TypeKind::Numeric, bits >> 16, ((bits & 0x7FF) ^ 0x400) - 0x400};
}

TypeKind type_kind(Oid type) {
  return column_type({type, type}).kind;
}

Settings settings_of(const List* options) {
  Settings settings;
  for (DefElem* option : Each<DefElem>(options)) {
    // Anyone can call the validator, with options that have no value.
    const char* value = call_server([&] { return defGetString(option); });
    settings.push_back({to_utf8(option->defname), to_utf8(value)});
  }
  return settings;
}

bool is_cobol_table(Oid relation) {
  return call_server([&] {
    if (get_rel_relkind(relation) != RELKIND_FOREIGN_TABLE) return false;
    const ForeignServer* server = GetForeignServer(GetForeignServerIdByRelId(relation));
    const Oid handler = GetForeignDataWrapper(server->fdwid)->fdwhandler;
    if (!OidIsValid(handler)) return false;
    FmgrInfo function;
    fmgr_info(handler, &function);
    return function.fn_addr == cobol_fdw_handler;
  });
}

TableSettings with_server_settings(Oid server, Settings table) {
  const List* server_options = call_server([&] { return GetForeignServer(server)->options; });
  return {server, settings_of(server_options), std::move(table)};
}

TableSettings read_settings(Oid relation) {
  const ForeignTable* table = call_server([&] { return GetForeignTable(relation); });
  return with_server_settings(table->serverid, settings_of(table->options));
}

TableOptions read_options(const TableSettings& settings, Oid role, Oid reader) {
  TableOptions options = table_options(settings.server, settings.table);
  confine_to_usable_directory(options.input, settings.server_id, role);
  if (is_remote(options.input)) {
    options.input.remote.server = settings.server_id;
    options.input.remote.role = OidIsValid(reader) ? reader : GetUserId();
  }
  return options;
}

TableOptions read_options(Relation relation, Oid reader) {
  return read_options(read_settings(RelationGetRelid(relation)), relation->rd_rel->relowner,
                      reader);
}

TableOptions with_file(TableOptions options, const std::optional<std::string>& filename) {
  if (!filename) return options;
  options.input.filename = filename;
  options.input.program.reset();
  options.input.slice = {};
  return options;
}

std::vector<Attribute> read_attributes(Relation relation) {
  std::vector<Attribute> attributes;
  TupleDesc descriptor = RelationGetDescr(relation);
  attributes.reserve(descriptor->natts);
  for (int i = 0; i < descriptor->natts; ++i) {
    Form_pg_attribute form = TupleDescAttr(descriptor, i);
    if (!form->attisdropped) attributes.push_back(read_attribute(relation, form));
  }
  return attributes;
}

OpenRelation::OpenRelation(Oid relation) {
  call_server([&] {
    relation_ = try_relation_open(relation, AccessShareLock);
    if (relation_ == nullptr) {
      ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
              errmsg("relation with OID %u does not exist", relation));
    }
  });
}

}  // namespace cobol_fdw::pg
