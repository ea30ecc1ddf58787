#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "cobol_fdw/decode/decoder.hpp"

namespace cobol_fdw::decode {

using layout::ColumnType;
using layout::TypeKind;
using Strings = std::vector<std::string>;

// "C1 F2" as two bytes.
std::string from_hex(std::string_view hex);

// A field and a column, described as a user would, for tests to put bytes through.
struct Column {
  // The clauses are those of a `picture` option, and the type is the natural one until as() is
  // used.
  explicit Column(std::string_view clauses, ValueOptions value_options = {},
                  const LayoutOptions& layout = {}, const CopybookOptions& copybook = {});

  Column as(const ColumnType& new_type) const;

  // Each row as text: its value, or "NULL", or its fault's name in angle brackets. A batch of
  // cells with `sizes` may have cells shorter than the field.
  Strings read_all(const Strings& cells, Kernels kernels, bool with_sizes = false) const;

  // The same for one cell, on which both kinds of kernels must agree.
  std::string read_bytes(const std::string& bytes) const;
  std::string read(std::string_view hex) const { return read_bytes(from_hex(hex)); }
  std::string read_text(std::string_view text) const;

  // The problem, reason and hint of a fault, joined by " | ".
  std::string explain(std::string_view hex) const;

  std::unique_ptr<Decoder> decoder(Kernels kernels = Kernels::Vector) const {
    return make_decoder(field, type, options, kernels);
  }

  layout::Field field;
  ColumnType type;
  ValueOptions options;
};

// Options, for designated initializers would have to name every one.
struct With : ValueOptions {
  With encoded(std::string name) { return encoding = std::move(name), *this; }
  With validation(Comp3Validation mode) { return comp3_validation = mode, *this; }
  With validation(ZonedValidation mode) { return zoned_validation = mode, *this; }
  With signs(std::string name) { return zoned_signs = std::move(name), *this; }
  With from_year(int year) { return first_year = year, *this; }
  With order(ByteOrder bytes) { return byte_order = bytes, byte_order_is_set = true, *this; }
  With ieee() { return float_format = FloatFormat::Ieee, float_format_is_set = true, *this; }
  With trimmed(Trim sides) { return trim = sides, *this; }
  With nulls(NullIf fills) { return null_if = fills, *this; }
  With hex() { return as_hex = true, *this; }
  With format(std::string pattern) { return date_format = std::move(pattern), *this; }
};

// Layout options with one member set.
template <typename Member, typename Value>
LayoutOptions laid_out(Member LayoutOptions::*member, Value value) {
  LayoutOptions options;
  options.*member = value;
  return options;
}

inline LayoutOptions sized(BinarySize size) {
  return laid_out(&LayoutOptions::binary_size, size);
}

testing::AssertionResult contains(const std::string& text, std::string_view part);

}  // namespace cobol_fdw::decode
