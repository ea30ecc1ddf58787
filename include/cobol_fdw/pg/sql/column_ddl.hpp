#pragma once

#include <functional>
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
// For an object that exists, `old` are the options that it has now.
std::string options_sql(const Settings& settings, const Settings* old = nullptr);

void run_sql(const std::string& sql);
// Runs C++ that changes tables. If PostgreSQL refuses, this undoes it all and returns the reason.
std::optional<std::string> refusal_of(const std::function<void()>& change);

// The table that a column comes from, which is the table itself unless it inherits the column.
Oid defining_table(Oid relation, const Attribute& column);
// Why a column's type must stay as it is, whatever the new type: "it is inherited".
std::optional<std::string> retyping_obstacle(Oid relation, const Attribute& column);
// The same for a constraint or default, which stands in the way of some types only.
std::optional<std::string> expression_over(Oid relation, const Attribute& column);

// Sets a column's option `place`. It takes no privilege, since the owner of a server may move the
// fields of other roles' tables.
void remember_place(Oid relation, const Attribute& column, const table::RememberedPlace& place);

void set_comment(Oid relation, const std::string& column, const std::string& comment);

void set_omitted_fields(Oid relation, const std::vector<table::OmittedField>& fields);

}  // namespace cobol_fdw::pg
