#pragma once

#include <optional>

#include "cobol_fdw/pg/table/bound_table.hpp"

// Text to values by the server's own functions, which are kept from rounding, cutting and guessing.
// All of these are server-style.
namespace cobol_fdw::pg {

Datum parse_numeric(const char* text);

// For integer and numeric columns.
Datum parse_exact_number(const char* text, const ValueType& type);

// A to_timestamp pattern, in the database's encoding.
struct DatePattern {
  const char* text = nullptr;
  bool lacks_century = false;
  std::optional<int> first_year;
};

// Unlike to_timestamp, this refuses left-over text and never consults the session's time zone.
Datum parse_by_format(const char* spelling, const DatePattern& pattern, const ValueType& type);

// The input function of timestamptz gives a year of two digits a century of its own choice. This
// refuses the text unless first_year, or its default, would give the same.
void check_century(const char* text, std::optional<int> first_year);

// Some input functions cut or round what does not fit, without a word.
void check_nothing_lost(const char* text, Datum value, const ValueType& type, Oid input_function);

}  // namespace cobol_fdw::pg
