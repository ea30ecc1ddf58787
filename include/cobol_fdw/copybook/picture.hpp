#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cobol_fdw/options/options.hpp"

namespace cobol_fdw::copybook {

enum class Category {
  Alphanumeric,  // X and A, edited or not
  National,      // N
  Dbcs,          // G
  Utf8,          // U
  Numeric,       // only S, 9, V and P
  NumericEdited,
  ExternalFloat,
};

struct Picture {
  std::string text;  // as written, in upper case
  Category category = Category::Alphanumeric;
  uint32_t positions = 0;  // characters under USAGE DISPLAY: S, V and P take none

  // The rest describes numbers. The value is the stored digits / 10^scale, so 999PP has three
  // digits and scale -2, and VPP999 has three digits and scale 5.
  int digits = 0;
  int scale = 0;
  bool is_signed = false;  // has S, or a sign among its editing symbols

  // For NumericEdited and ExternalFloat, the symbol of each position in turn: repeats are written
  // out, and V and P left out. The two positions of CR are "CR", and those of DB are "Db", so that
  // a B is always a blank. Periods and commas are as they stand in the data. Text has symbols only
  // if it inserts zeros or slashes.
  std::string symbols;
  char decimal_point = '.';
};

// Throws an Error without a position, which the caller adds.
Picture parse_picture(std::string_view text, std::optional<DecimalPoint> decimal_point);

}  // namespace cobol_fdw::copybook
