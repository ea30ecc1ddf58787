#include "cobol_fdw/table/table.hpp"

#include <algorithm>

#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/copybook/copybook.hpp"
#include "cobol_fdw/layout/passes.hpp"
#include "cobol_fdw/layout/types.hpp"
#include "cobol_fdw/table/length_expression.hpp"

namespace cobol_fdw::table {
namespace {

// How a metadata column's values are laid out for its decoder.
layout::Field metadata_field(const Origin& origin) {
  using layout::TypeKind;
  const TypeKind type =
      origin.metadata ? layout::natural_type(*origin.metadata).kind : TypeKind::Integer;
  layout::Field field;
  if (type == TypeKind::Integer || type == TypeKind::Bigint) {
    field.kind = layout::FieldKind::Binary;
    field.size = sizeof(uint64_t);
    field.digits = 18;
    field.is_signed = field.full_range = true;
  } else {
    field.kind = type == TypeKind::Bytea ? layout::FieldKind::Raw : layout::FieldKind::Utf8;
    field.size = kMaxRecordBytes;
  }
  return field;
}

layout::Field field_from_picture(const Column& column, const TableOptions& options) {
  const std::string& picture = *column.options.picture;
  layout::Field field =
      layout::field_of(copybook::parse_picture_option(picture, options.copybook), options.layout);
  const layout::Item& item = *column.origin.address.item;
  if (item.role == layout::Role::Condition) {
    throw Error(ErrorKind::OptionValue,
                concat("column ", quote(column.name), " has no bytes for a picture to read"));
  }
  if (field.size != item.field.size) {
    throw Error(ErrorKind::OptionValue,
                concat("picture ", quote(picture), " of column ", quote(column.name),
                       " is not the size of field ", quote(item.name())))
        .with_detail(concat("The picture takes ", count_of(field.size, "byte"),
                            ", and the field has ", item.field.size, "."));
  }
  return field;
}

// IMPORT FOREIGN SCHEMA gives each of its tables the same rules, of which there may be hundreds.
void check_rules(const std::string& rules) {
  static std::optional<std::string> last_valid;
  if (rules == last_valid) return;
  copybook::parse_rules(rules);
  last_valid = rules;
}

// A column's options do not tell which decimal point its table has.
void check_picture(const std::string& picture) {
  CopybookOptions options;
  try {
    options.decimal_point = DecimalPoint::Comma;
    copybook::parse_picture_option(picture, options);
  } catch (const Error&) {
    options.decimal_point = DecimalPoint::Period;
    copybook::parse_picture_option(picture, options);
  }
}

}  // namespace

Table::Table(TableOptions options, const Table* similar)
    : options_(std::move(options)),
      value_options_(column_options(options_, {}).values),
      copybook_(LoadedCopybook::load(options_)),
      shape_(layout(), options_.shape, has_same_rules(similar) ? &similar->shape_ : nullptr),
      binder_(layout(), shape_) {}

bool Table::has_same_rules(const Table* other) const {
  return other != nullptr && other->copybook_ == copybook_ &&
         other->options_.shape.rules == options_.shape.rules;
}

void Table::add_column(const ColumnDefinition& definition) {
  Column column;
  column.index = columns_.size();
  column.name = definition.name;
  column.not_null = definition.not_null;
  column.options = column_options(options_, definition.settings);
  column.origin = binder_.bind(column.name, column.options, definition.element_type.has_value());

  const Origin& origin = column.origin;
  if (column.is_metadata()) {
    if (column.options.picture || column.options.null_when) {
      throw Error(ErrorKind::OptionValue,
                  concat("column ", quote(column.name),
                         " is no field, so it takes neither picture nor null_when"));
    }
    column.field = metadata_field(origin);
  } else {
    column.field = origin.address.item->field;
    column.is_array = origin.address.free_levels() > 0;
  }
  if (column.options.picture) column.field = field_from_picture(column, options_);
  column.type = column.is_array ? *definition.element_type : definition.type;
  columns_.push_back(std::move(column));
}

void check_syntax(const Settings& settings) {
  for (const Setting& setting : settings) {
    const std::string& name = setting.name;
    if (name == "rules") {
      check_rules(setting.value);
    } else if (name == "null_when") {
      copybook::parse_condition(setting.value, name);
    } else if (name == "picture") {
      check_picture(setting.value);
    } else if (name == "replacing") {
      copybook::check_replacing(setting.value);
    } else if (name == "field" || name == "unnest") {
      copybook::parse_reference(setting.value, name);
    } else if (name == "record_length_field") {
      const LengthExpression parsed(setting.value);
    } else if (name == "parent") {
      copybook::parse_parents(setting.value);
    } else if (name == "layout") {
      for (const std::string& view : split_list(setting.value))
        copybook::parse_reference(view, name);
    }
  }
}

}  // namespace cobol_fdw::table
