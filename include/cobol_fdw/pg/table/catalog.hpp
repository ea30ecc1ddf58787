#pragma once

#include <string>
#include <vector>

#include "cobol_fdw/pg/server/postgres.hpp"
#include "cobol_fdw/table/remembered_place.hpp"
#include "cobol_fdw/table/table.hpp"

// Foreign tables as the catalog has them. All of this is called from C++.
namespace cobol_fdw::pg {

// The type that values are made as: a domain's base type.
struct ValueType {
  Oid declared = InvalidOid;
  Oid base = InvalidOid;
  int32 modifier = -1;
  int16 length = 0;
  bool is_by_value = false;
  char alignment = 0;
  // The base is a row type, or an array or range of row types or domains.
  bool may_contain_domain = false;

  bool is_domain() const { return declared != base; }
};

struct Attribute {
  AttrNumber number = InvalidAttrNumber;
  ValueType type;
  ValueType element_type;  // if that is an array type
  table::ColumnDefinition definition;
};

layout::TypeKind type_kind(Oid type);
layout::ColumnType numeric_type(int32 modifier);

// Of a list of DefElem.
Settings settings_of(const List* options);

bool is_cobol_table(Oid relation);

// A table's options and its server's, as they are written.
struct TableSettings {
  Oid server_id = InvalidOid;
  Settings server;
  Settings table;

  table::PlaceMaker place_maker() const { return {server, table}; }
};
TableSettings with_server_settings(Oid server, Settings table);
TableSettings read_settings(Oid relation);

// A table's options over its server's, as far as `role` may use them to reach files. A URL is
// reached through the user mapping of `reader`, which by default is the current user.
TableOptions read_options(const TableSettings& settings, Oid role, Oid reader = InvalidOid);
TableOptions read_options(Relation relation, Oid reader = InvalidOid);

// The options for reading all of another file, if one is given.
TableOptions with_file(TableOptions options, const std::optional<std::string>& filename);

// Lets remote storage look up user mappings, among other things. Once, when the library is loaded.
void serve_remote_storage();

// The columns that have not been dropped.
std::vector<Attribute> read_attributes(Relation relation);

// Opens a relation for a scope. Its lock lasts to the end of the transaction.
class OpenRelation {
 public:
  explicit OpenRelation(Oid relation);
  OpenRelation(const OpenRelation&) = delete;
  OpenRelation& operator=(const OpenRelation&) = delete;
  ~OpenRelation() { relation_close(relation_, NoLock); }

  Relation get() const { return relation_; }

 private:
  Relation relation_ = nullptr;
};

}  // namespace cobol_fdw::pg
