#include "cobol_fdw/table/table.hpp"

#include <algorithm>

#include "cobol_fdw/base/limits.hpp"
#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/copybook/condition.hpp"
#include "cobol_fdw/copybook/copybook.hpp"
#include "cobol_fdw/layout/passes.hpp"
#include "cobol_fdw/layout/types.hpp"
#include "cobol_fdw/table/control.hpp"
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

// With a picture or a conversion, a json column parses the field's bytes like any other type.
bool shows_json(const ColumnDefinition& definition, const ColumnOptions& options,
                const Origin& origin) {
  if (!origin.is_field()) return origin.metadata == MetadataColumn::Json;
  if (!definition.takes_json || options.picture || options.values.as_hex) return false;
  const layout::Role role = origin.address.item->role;
  const bool is_whole_table = origin.address.free_levels() > 0 && !definition.element_type;
  return role == layout::Role::Group || (role == layout::Role::Elementary && is_whole_table);
}

void check_json_column(const Column& column, const ColumnDefinition& definition) {
  const bool is_text = definition.type.kind == layout::TypeKind::Text && !definition.type.precision;
  const bool is_stray_array = definition.element_type && !column.is_array;
  if (is_stray_array || !(definition.takes_json || is_text)) {
    throw Error(ErrorKind::TypeMismatch,
                concat("column ", quote(column.name), " cannot hold one JSON value"))
        .with_hint("Declare it as jsonb or json.");
  }
  if (column.options.values.as_hex || column.options.values.date_format) {
    throw Error(ErrorKind::OptionValue,
                concat("column ", quote(column.name),
                       " is JSON, so it takes neither conversion nor format"));
  }
}

Settings value_settings_in(Settings settings) {
  std::erase_if(settings, [](const Setting& setting) {
    const std::string& name = setting.name;
    return name == "field" || name == "source" || name == "place" || name == "format";
  });
  return settings;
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
  column.value_settings = value_settings_in(definition.settings);
  const bool has_array_type = definition.element_type.has_value();
  column.origin = binder_.find(column.name, column.options, has_array_type);
  column.is_json = shows_json(definition, column.options, column.origin);
  // A group's bare name then means all of its occurrences, as it does for an array.
  if (column.is_json) column.origin = binder_.find(column.name, column.options, true);
  if (!column.is_json || has_array_type)
    check_dimensions(column.name, column.origin, has_array_type);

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
    column.is_array = has_array_type && origin.address.free_levels() > 0;
  }
  if (column.options.picture) column.field = field_from_picture(column, options_);
  column.type = column.is_array ? *definition.element_type : definition.type;
  if (column.is_json) check_json_column(column, definition);
  columns_.push_back(std::move(column));
}

FieldColumns::FieldColumns(const Table& table, const ValueOptions& defaults)
    : options_(table.options()) {
  options_.values = defaults;
  // Like a table's null_if, that of a column of many fields must not take zeros from binary ones.
  if (options_.values.null_if) options_.values.null_if->set_on_column = false;
  for (const Column& column : table.columns()) {
    const bool shows_bytes =
        column.options.values.as_hex || (column.type.kind == layout::TypeKind::Bytea &&
                                         column.field.kind != layout::FieldKind::Raw);
    if (column.is_metadata() || column.is_json || shows_bytes) continue;
    columns_.emplace(column.origin.address.item, &column);
  }
}

Column FieldColumns::reading(const layout::Address& address) const {
  // The options of one occurrence's column say nothing about the others.
  const Column* model = nullptr;
  for (auto [at, end] = columns_.equal_range(address.item); at != end; ++at) {
    const layout::Address& its = at->second->origin.address;
    const bool is_same = its.row_levels == address.row_levels && its.fixed == address.fixed;
    const bool is_first = model == nullptr || at->second->index < model->index;
    if (is_first && (its.fixed.empty() || is_same)) model = at->second;
  }

  Column column;
  column.name = model != nullptr ? model->name : sql_name(address.item->name());
  column.origin.address = address;
  column.field = model != nullptr ? model->field : address.item->field;
  column.is_array = address.free_levels() > 0;
  column.options = column_options(options_, model != nullptr ? model->value_settings : Settings());
  column.is_internal = true;
  // A number that its column cannot hold is a bad value here too. A float is wanted as its digits.
  const bool has_exact_type = model != nullptr && model->type.kind <= layout::TypeKind::Numeric;
  if (column.field.is_float()) {
    column.type = {layout::TypeKind::Numeric};
  } else if (column.field.is_decimal() && has_exact_type) {
    column.type = model->type;
  } else {
    column.type = layout::natural_type(column.field, column.options.values.float_format);
  }
  return column;
}

void check_syntax(const Settings& settings) {
  for (const Setting& setting : settings) {
    const std::string& name = setting.name;
    if (name == "rules") {
      check_rules(setting.value);
    } else if (name == "null_when") {
      copybook::parse_condition(setting.value, name);
    } else if (name == "control") {
      check_control_syntax(setting.value);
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
