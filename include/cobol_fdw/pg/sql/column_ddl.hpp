#pragma once

#include <span>
#include <string>

#include "cobol_fdw/pg/table/catalog.hpp"
#include "cobol_fdw/table/columns.hpp"

// Changes to a table's columns. All of this is called from C++, with SPI connected, and acts with
// the privileges of the current user.
namespace cobol_fdw::pg {

struct NewColumn {
  NewColumn(const table::GeneratedColumn& column, const layout::Layout& layout,
            const TableOptions& options, const table::PlaceMaker& places);

  std::string name;
  std::string type;
  Settings settings;
  std::string comment;
};

void add_columns(Oid relation, std::span<const NewColumn> columns);

// Parts of SQL statements. A type is one that columns are generated with.
std::string alter_sql(Oid relation);  // "ALTER FOREIGN TABLE public.sales"
std::string identifier_sql(const std::string& name);
std::string type_sql(const std::string& type);
std::string options_sql(const Settings& settings, std::string_view verb = "");

void run_sql(const std::string& sql);

// Sets a column's option `place`. It takes no privilege, since the owner of a server may move the
// fields of other roles' tables.
void remember_place(Oid relation, const Attribute& column, const table::RememberedPlace& place);

void set_comment(Oid relation, const std::string& column, const std::string& comment);

// The table option omitted_fields, as a list.
std::vector<std::string> omitted_fields(const TableOptions& options);
void set_omitted_fields(Oid relation, const TableOptions& options,
                        const std::vector<std::string>& fields);

}  // namespace cobol_fdw::pg
