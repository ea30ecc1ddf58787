#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "cobol_fdw/layout/layout.hpp"
#include "cobol_fdw/options/catalog.hpp"
#include "cobol_fdw/table/binder.hpp"
#include "cobol_fdw/table/loaded_copybook.hpp"
#include "cobol_fdw/table/shape.hpp"

namespace cobol_fdw::table {

// A column as the catalog has it.
struct ColumnDefinition {
  std::string name;
  layout::ColumnType type;
  std::optional<layout::ColumnType> element_type;  // if that is an array type
  bool takes_json = false;                         // it, or its elements, are json or jsonb
  bool not_null = false;
  Settings settings;
};

struct Column {
  size_t index = 0;  // among the table's columns
  std::string name;
  Origin origin;
  layout::Field field;  // of its item, or what its `picture` option says
  bool is_array = false;
  layout::ColumnType type;  // of the elements, if it is an array
  bool not_null = false;
  ColumnOptions options;
  Settings value_settings;  // the column's own options that say how to read its field's bytes
  // It shows a group, an OCCURS item or the record as JSON. The address of such a column may lack
  // subscripts although the column is no array.
  bool is_json = false;
  // It comes from FieldColumns, and has no type in the catalog.
  bool is_internal = false;

  bool is_metadata() const { return origin.metadata || origin.is_index; }  // rather than a field
  bool is_constant() const { return origin.metadata == MetadataColumn::Slice; }
};

// A table's options, its copybook as it stands now, and its columns bound to that.
class Table {
 public:
  // The table shares what it can with `similar`, which need not outlive it.
  explicit Table(TableOptions options, const Table* similar = nullptr);

  bool has_same_rules(const Table* other) const;

  void reserve_columns(size_t count) { columns_.reserve(count); }
  void add_column(const ColumnDefinition& definition);

  const TableOptions& options() const { return options_; }
  const layout::Layout& layout() const { return copybook_->layout(); }
  const Shape& shape() const { return shape_; }
  const std::vector<Column>& columns() const { return columns_; }

  // The options for fields that are read without a column: counters, and the subjects of rules.
  const ValueOptions& value_options() const { return value_options_; }

  // The length of a fixed record, or the most that another may have.
  uint32_t record_length() const { return options_.records.length.value_or(layout().length()); }

  const LoadedCopybook& copybook() const { return *copybook_; }

  bool is_unnested() const { return shape_.row().row_levels > 0; }

 private:
  TableOptions options_;
  ValueOptions value_options_;
  std::shared_ptr<const LoadedCopybook> copybook_;
  Shape shape_;
  Binder binder_;
  std::vector<Column> columns_;
};

// Makes columns that read any field, for JSON and control totals. A field is read with the options
// of the table's column for it, since those can be what makes its bytes valid.
class FieldColumns {
 public:
  FieldColumns(const Table& table, const ValueOptions& defaults);

  // The column has the type that would be generated, or the exact number type of the table's.
  Column reading(const layout::Address& address) const;

 private:
  TableOptions options_;
  std::unordered_multimap<const layout::Item*, const Column*> columns_;
};

// Throws for options in COBOL's syntax that no copybook could make right.
void check_syntax(const Settings& settings);

}  // namespace cobol_fdw::table
