#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cobol_fdw/pg/table/catalog.hpp"
#include "cobol_fdw/scan/fields/column_reader.hpp"
#include "cobol_fdw/table/table.hpp"

namespace cobol_fdw::pg {

// A foreign table whose columns are bound to its copybook as that stands now. A column that does
// not bind is left out of table(), and fails only the queries that read it.
class BoundTable {
 public:
  explicit BoundTable(Oid relation) : BoundTable(OpenRelation(relation).get()) {}
  // A `filename` takes the place of the table's own input. `reader` is as for read_options.
  explicit BoundTable(Relation relation, const std::optional<std::string>& filename = {},
                      Oid reader = InvalidOid);

  Oid relation() const { return relation_; }
  const std::string& name() const { return name_; }
  const table::Table& table() const { return table_; }
  const table::Column& column(size_t index) const { return table_.columns()[index]; }
  const Attribute& attribute(size_t column) const { return attributes_[column]; }

  // Of a column's values, which in an array column are its elements.
  const ValueType& value_type(size_t column) const;
  scan::ValueForm form(size_t column) const;

  // The constraints of a domain can be any expression, so no shortcut or worker may run them.
  bool has_domain(size_t column) const {
    const ValueType& values = value_type(column);
    return attribute(column).type.is_domain() || values.is_domain() || values.may_contain_domain;
  }

  // Nothing for a column that does not bind, a system column or the whole row.
  std::optional<size_t> column_of(AttrNumber number) const;

  // The columns to read for attribute numbers, of which 0 stands for all and negative ones for
  // none. It throws for a column that does not bind, unless that is simply NULL.
  std::vector<size_t> columns_of(const std::vector<AttrNumber>& numbers) const;
  std::vector<size_t> all_columns() const { return columns_of({InvalidAttrNumber}); }

  // For a copybook that has changed between the planner and the executor, or between processes.
  Error just_changed() const;

  // Roughly, in bytes.
  size_t memory() const;

 private:
  struct Unbound {
    Attribute attribute;
    std::optional<Error> failure;  // none where missing_fields makes the column NULL
  };

  BoundTable(Relation relation, const TableSettings& settings,
             const std::optional<std::string>& filename, Oid reader);
  void bind(Attribute attribute, const table::PlaceMaker& places, table::Binder& binder);
  bool checks_every_column(const std::vector<size_t>& columns) const;

  Oid relation_;
  std::string name_;
  table::Table table_;
  std::vector<Attribute> attributes_;  // by column, and so in the order of their numbers
  std::vector<Unbound> unbound_;
};

}  // namespace cobol_fdw::pg
