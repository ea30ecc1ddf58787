#pragma once

#include <array>
#include <string_view>

#include "cobol_fdw/base/decimal.hpp"

namespace cobol_fdw::decode {

enum class Precision { Single, Double };

// Prints numbers as PostgreSQL does, without allocating. Each text lasts until the next call.
class NumberText {
 public:
  // At least `width` digits are shown.
  std::string_view of(Decimal number, size_t width = 1);

  // The fewest digits that read back as the same float.
  std::string_view of(double number, Precision precision, bool may_use_exponent = true);

 private:
  static constexpr size_t kMaxWidth = 256;

  std::array<char, 400> buffer_;  // the smallest double has 324 decimal places
};

}  // namespace cobol_fdw::decode
