#pragma once

#include "cobol_fdw/query/server.hpp"

namespace cobol_fdw::query {

// The order of two values of one type, neither of them NULL: negative, zero or positive.
inline int compare_values(const decode::Values& a, size_t a_row, const decode::Values& b,
                          size_t b_row, const Collation& collation) {
  if (a.form == decode::Form::Float) return compare_floats(a.floats[a_row], b.floats[b_row]);
  if (a.form != decode::Form::Text) return compare(a.decimal(a_row), b.decimal(b_row));
  const std::string_view text = a.text(a_row);
  return collation ? collation(text, b.text(b_row)) : text.compare(b.text(b_row));
}

}  // namespace cobol_fdw::query
