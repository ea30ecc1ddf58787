#include "cobol_fdw/query/server.hpp"

#include <limits>

namespace cobol_fdw::query {

Threshold threshold_of(std::string_view number, int scale) {
  // This is beyond every value, which has at most 39 digits, and yet safe to step past.
  constexpr Int128 kAboveAll = std::numeric_limits<Int128>::max() - 1;

  const bool is_negative = number.starts_with('-');
  if (is_negative) number.remove_prefix(1);
  const Threshold beyond{is_negative ? -kAboveAll - 2 : kAboveAll, false};
  if (number == "NaN" || number == "Infinity") return beyond;

  const std::string_view whole = number.substr(0, number.find('.'));
  std::string fraction(number.substr(std::min(whole.size() + 1, number.size())));
  const bool is_exact = fraction.find_first_not_of('0', scale) == std::string::npos;
  fraction.resize(scale, '0');

  Int128 magnitude = 0;
  for (const char digit : std::string(whole) + fraction) {
    if (magnitude > (kAboveAll - (digit - '0')) / 10) return beyond;
    magnitude = magnitude * 10 + (digit - '0');
  }
  return {is_negative ? -magnitude - (is_exact ? 0 : 1) : magnitude, is_exact};
}

}  // namespace cobol_fdw::query
