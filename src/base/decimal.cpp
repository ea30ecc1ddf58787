#include "cobol_fdw/base/decimal.hpp"

#include <algorithm>

namespace cobol_fdw {

int compare(Decimal a, Decimal b) {
  if (a.scale > b.scale) return -compare(b, a);
  Int128 scaled = 0;
  if (__builtin_mul_overflow(a.unscaled, kPowersOfTen[b.scale - a.scale], &scaled)) {
    return a.unscaled < 0 ? -1 : 1;
  }
  return static_cast<int>(scaled > b.unscaled) - static_cast<int>(scaled < b.unscaled);
}

std::string to_string(Decimal number) {
  const auto bits = static_cast<UInt128>(number.unscaled);
  UInt128 rest = number.unscaled < 0 ? -bits : bits;
  std::string text;
  for (int place = 0; rest > 0 || place <= number.scale; ++place, rest /= 10) {
    if (place > 0 && place == number.scale) text += '.';
    text += static_cast<char>('0' + rest % 10);
  }
  if (number.unscaled < 0) text += '-';
  std::reverse(text.begin(), text.end());
  return text;
}

}  // namespace cobol_fdw
