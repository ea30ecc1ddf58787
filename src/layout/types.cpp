#include "cobol_fdw/layout/types.hpp"

#include <algorithm>

#include "cobol_fdw/base/decimal.hpp"
#include "cobol_fdw/base/strings.hpp"

namespace cobol_fdw::layout {
namespace {

ColumnType type_for_digits(int digits, int scale) {
  const int precision = scale < 0 ? digits - scale : std::max(digits, scale);
  if (scale > 0 || precision >= 19) return {TypeKind::Numeric, precision, std::max(scale, 0)};
  if (precision >= 10) return {TypeKind::Bigint};
  return {precision >= 5 ? TypeKind::Integer : TypeKind::Smallint};
}

ColumnType type_for_bytes(const Field& field) {
  const uint32_t bits = field.size * 8 - (field.is_signed ? 1 : 0);
  if (field.scale == 0 && bits < 64) {
    return {bits < 16 ? TypeKind::Smallint : bits < 32 ? TypeKind::Integer : TypeKind::Bigint};
  }
  int digits = 0;
  for (UInt128 rest = ~UInt128{0} >> (128 - bits); rest > 0; rest /= 10) ++digits;
  return type_for_digits(digits, field.scale);
}

}  // namespace

ColumnType natural_type(const Field& field, FloatFormat float_format) {
  if (field.is_text()) return {TypeKind::Text};
  if (field.is_decimal()) {
    return field.full_range ? type_for_bytes(field) : type_for_digits(field.digits, field.scale);
  }
  if (!field.is_float()) return {TypeKind::Bytea};
  const bool is_single =
      field.kind == FieldKind::Float && field.size == 4 && float_format == FloatFormat::Ieee;
  return {is_single ? TypeKind::Real : TypeKind::Double};
}

ColumnType natural_type(MetadataColumn metadata) {
  switch (metadata) {
    case MetadataColumn::RecordNumber:
    case MetadataColumn::RecordOffset:
    case MetadataColumn::ParentRecordNumber:
      return {TypeKind::Bigint};
    case MetadataColumn::RecordLength:
    case MetadataColumn::Slice:
      return {TypeKind::Integer};
    case MetadataColumn::Record:
      return {TypeKind::Bytea};
    case MetadataColumn::Errors:
    case MetadataColumn::Json:
      return {TypeKind::Jsonb};
    default:
      return {TypeKind::Text};
  }
}

std::string sql_type(const ColumnType& type) {
  if (type.kind == TypeKind::Numeric) {
    return concat("numeric(", type.precision.value(), ",", type.scale, ")");
  }
  constexpr std::string_view kNames[] = {
      "smallint", "integer", "bigint", "numeric",   "real", "double precision", "text", "bytea",
      "boolean",  "date",    "time",   "timestamp", "jsonb"};
  return std::string(kNames[static_cast<size_t>(type.kind)]);
}

std::string_view usage_name(const Item& item) {
  if (item.role != Role::Elementary) return {};
  constexpr std::string_view kNames[] = {
      "DISPLAY",       "COMP",     "COMP-5",      "COMP-X",       "COMP-9",
      "COMP-3",        "COMP-6",   "COMP-1",      "COMP-2",       "NATIONAL",
      "DISPLAY-1",     "UTF-8",    "INDEX",       "POINTER",      "PROCEDURE-POINTER",
      "POINTER",       "COMP-N",   "BINARY-CHAR", "BINARY-SHORT", "BINARY-LONG",
      "BINARY-DOUBLE", "NATIVE-2", "NATIVE-4",    "NATIVE-8"};
  const auto name = [&](copybook::Usage usage) { return kNames[static_cast<size_t>(usage)]; };
  switch (item.field.kind) {
    case FieldKind::Text:
      return name(copybook::Usage::Display);
    case FieldKind::National:
      return name(copybook::Usage::National);
    case FieldKind::Dbcs:
      return name(copybook::Usage::Dbcs);
    case FieldKind::Utf8:
      return name(copybook::Usage::Utf8);
    default:
      const Item* at = &item;
      while (!at->entry->usage && at->parent != nullptr) at = at->parent;
      return name(at->entry->usage.value_or(copybook::Usage::Display));
  }
}

std::string_view kind_name(const Field& field) {
  if (field.is_text()) return "text";
  if (field.is_float()) return "float";
  switch (field.kind) {
    case FieldKind::Zoned:
      return "zoned";
    case FieldKind::Packed:
    case FieldKind::UnsignedPacked:
      return "packed";
    case FieldKind::Binary:
      return "binary";
    case FieldKind::Edited:
      return "edited";
    default:
      return "bytes";
  }
}

}  // namespace cobol_fdw::layout
