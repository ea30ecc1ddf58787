#include "cobol_fdw/scan/unusable_options.hpp"

#include <algorithm>

#include "cobol_fdw/base/strings.hpp"
#include "cobol_fdw/decode/date_format.hpp"
#include "cobol_fdw/decode/decoder.hpp"

namespace cobol_fdw::scan {
namespace {

using layout::Field;
using layout::FieldKind;
using layout::TypeKind;

constexpr std::string_view kZonedOptions[] = {"zoned_validation", "zoned_signs"};

bool is_zoned(const Field& field) {
  return field.kind == FieldKind::Zoned;
}

bool has_double_bytes(const Field& field) {
  return field.kind == FieldKind::National || field.kind == FieldKind::Dbcs || field.national;
}

// A column's `picture` can give a table a kind of field that its copybook lacks.
bool has_field(const table::Table& table, bool (*is_wanted)(const Field&)) {
  return std::ranges::any_of(table.layout().items(), is_wanted, &layout::Item::field) ||
         std::ranges::any_of(table.columns(), is_wanted, &table::Column::field);
}

bool may_lack_century(const table::Column& column) {
  if (column.type.kind != TypeKind::Date && column.type.kind != TypeKind::Timestamp) return false;
  const auto format = decode::date_format_of(column.field, column.type, column.options.values);
  return format && decode::DateFormat::has_keyword(*format, "YY");
}

Error unusable(std::string_view option, std::string_view why) {
  return {ErrorKind::OptionValue, concat("option ", quote(option), " is set, but ", why)};
}

}  // namespace

// A table's first_year is never refused, since any column may yet be given a format that needs it.
void refuse_unusable_options(const table::Table& table) {
  const TableOptions& options = table.options();
  decode::check_own_options(options);
  const auto is_varchar = [](const layout::Item& item) { return item.length_prefix != nullptr; };
  if (options.own.contains("varchar") && std::ranges::none_of(table.layout().items(), is_varchar)) {
    throw unusable("varchar", "the copybook has no VARCHAR")
        .with_detail(
            "A VARCHAR is a group of two items at level 49: a binary halfword and a text.");
  }
  if (options.own.contains("nsymbol") && !has_field(table, has_double_bytes)) {
    throw unusable("nsymbol", "the copybook has no PIC N");
  }
  for (const std::string_view option : kZonedOptions) {
    if (!options.own.contains(option) || has_field(table, is_zoned)) continue;
    throw unusable(option, "the copybook has no zoned number");
  }
  if (options.own.contains("reject_limit") && options.on_error == OnError::Stop) {
    throw unusable("reject_limit", "on_error is 'stop'")
        .with_hint("Set on_error to 'null' or 'skip', or drop reject_limit.");
  }
}

void refuse_unusable_options(const table::Column& column) {
  const auto sets = [&](std::string_view option) {
    return std::ranges::count(column.value_settings, option, &Setting::name) > 0;
  };
  const auto refusal = [&](std::string_view option, std::string_view why) {
    return unusable(option, concat("column ", quote(column.name), ' ', why));
  };
  for (const std::string_view option : kZonedOptions) {
    if (!sets(option) || is_zoned(column.field) || column.is_json) continue;
    throw refusal(option, "does not read a zoned number");
  }
  if (sets("first_year") && !may_lack_century(column)) {
    throw refusal("first_year", "has no year of two digits")
        .with_hint("Declare the column as date or timestamp, with YY in its option format.");
  }
}

}  // namespace cobol_fdw::scan
