#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace cobol_fdw::layout {

enum class FieldKind {
  Text,      // PIC X and A, in the file's encoding
  National,  // UTF-16BE
  Dbcs,      // double-byte text without shift bytes
  Utf8,
  Zoned,
  Packed,
  UnsignedPacked,  // COMP-6: no sign nibble
  Binary,
  Edited,
  Float,  // COMP-1 or COMP-2, by its size
  ExternalFloat,
  Raw,  // groups, indexes, pointers and PIC X COMP
};

// All that it takes to read an item's bytes, wherever they are.
struct Field {
  FieldKind kind = FieldKind::Raw;
  uint32_t size = 0;

  // As in copybook::Picture: the value is the stored digits / 10^scale.
  int digits = 0;
  int scale = 0;
  bool is_signed = false;

  bool justified = false;  // text is padded on the left

  // Zoned, Edited and ExternalFloat.
  bool sign_leading = false;
  bool sign_separate = false;
  bool blank_when_zero = false;
  bool national = false;  // each position is a UTF-16BE unit
  std::string symbols;    // as in copybook::Picture
  char decimal_point = '.';

  // Binary.
  bool full_range = false;     // the column is sized by the bytes, not by the picture
  bool native_order = false;   // COMP-5, which byte_order 'mixed' reverses
  bool little_endian = false;  // COMP-9, whatever byte_order says; also Micro Focus's UTF-16

  // A PIC N for which nothing gives a usage. It is taken as national, or as GnuCOBOL's plain text,
  // where the encoding and the bytes leave no doubt.
  bool needs_nsymbol = false;

  std::string date_format;  // as in copybook::Entry

  bool is_text() const { return kind <= FieldKind::Utf8; }
  bool is_decimal() const { return kind >= FieldKind::Zoned && kind <= FieldKind::Edited; }
  bool is_float() const { return kind == FieldKind::Float || kind == FieldKind::ExternalFloat; }
  bool is_number() const { return is_decimal() || is_float(); }
};

enum class TypeKind {
  Smallint,
  Integer,
  Bigint,
  Numeric,
  Real,
  Double,
  Text,  // and varchar
  Bytea,
  Boolean,
  Date,
  Time,
  Timestamp,
  Jsonb,
  Other,
};

// The SQL type of a column, or of an array column's elements.
struct ColumnType {
  TypeKind kind = TypeKind::Text;
  // The type modifier: the digits of a numeric, the characters of a varchar, or the decimal places
  // of a time or timestamp.
  std::optional<int> precision = std::nullopt;
  int scale = 0;  // of a numeric with a precision; it may be negative, or above the precision
};

}  // namespace cobol_fdw::layout
