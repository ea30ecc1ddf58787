#pragma once

#include <array>
#include <cmath>
#include <string>

#include "cobol_fdw/base/limits.hpp"

namespace cobol_fdw {

using Int128 = __int128;
using UInt128 = unsigned __int128;

inline constexpr auto kPowersOfTen = [] {
  std::array<Int128, kMaxDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// The number unscaled / 10^scale, with a scale from 0 to kMaxDigits.
struct Decimal {
  Int128 unscaled = 0;
  int scale = 0;
};

// Negative, zero or positive, as a is below, equal to or above b.
int compare(Decimal a, Decimal b);

// The same in PostgreSQL's order of floats, where NaN equals itself and is above everything else.
inline int compare_floats(double a, double b) {
  if (std::isnan(a) || std::isnan(b)) return int{std::isnan(a)} - int{std::isnan(b)};
  return int{a > b} - int{a < b};
}

// As PostgreSQL prints a numeric: "-0.50".
std::string to_string(Decimal number);

}  // namespace cobol_fdw
