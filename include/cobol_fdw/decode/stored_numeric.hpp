#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string_view>

#include "cobol_fdw/decode/values.hpp"

// Exact numbers as PostgreSQL stores a numeric, which pg_upgrade keeps from changing: a size, a
// header, and digits in base 10000 without zeros at either end.
namespace cobol_fdw::decode {

inline constexpr int kNumericBase = 10'000;
inline constexpr size_t kMaxNumericBytes = 32;

// How a column's values, which are multiples of 10^-scale, become numerics.
struct NumericFormat {
  NumericFormat(int stored_scale, int shown_scale)
      : scale(stored_scale),
        display_scale(shown_scale),
        fraction_digits((scale + 3) / 4),
        alignment(static_cast<uint32_t>(kPowersOfTen[fraction_digits * 4 - scale])) {}

  // The short header has these bits, and the weight of the first digit.
  static constexpr uint16_t kShortMinus = 0x2000;
  static constexpr uint16_t kShortWeight = 0x7F;
  bool has_short_header() const { return display_scale < 64; }
  uint16_t short_header() const { return 0x8000 | display_scale << 7; }

  int scale;
  int display_scale;
  int fraction_digits;  // in base 10000
  uint32_t alignment;   // the power of ten that fills the last of those
};

// The reference, which takes any number. `out` has room for kMaxNumericBytes.
void write_numeric(const NumericFormat& format, Int128 number, char* out);

struct NumericValue {
  Int128 unscaled;
  int display_scale;
};

// From the bytes after a numeric's size to a multiple of 10^-scale, if it is one that 128 bits
// hold.
std::optional<NumericValue> read_any_numeric(std::string_view bytes, int scale);

// The same in 64 bits, for the usual numbers. It returns false to leave one to read_any_numeric().
inline bool read_short_numeric(std::string_view bytes, int scale, int64_t& unscaled) {
  constexpr size_t kMostDigits = 4;
  constexpr int kWordDigits = 18;
  uint16_t header = 0;
  std::memcpy(&header, bytes.data(), sizeof(header));
  const size_t count = bytes.size() / sizeof(header) - 1;
  if (header >> 14 != 2 || count > kMostDigits) return false;
  uint64_t magnitude = 0;
  for (size_t i = 1; i <= count; ++i) {
    uint16_t digit = 0;
    std::memcpy(&digit, &bytes[i * sizeof(digit)], sizeof(digit));
    magnitude = magnitude * kNumericBase + digit;
  }
  // The number is first counted in the last base-10000 digit that the scale reaches.
  const int fraction_digits = (scale + 3) / 4;
  const int weight = static_cast<int8_t>((header & NumericFormat::kShortWeight) << 1) >> 1;
  const int exponent = 4 * (fraction_digits + weight + 1 - static_cast<int>(count));
  if (exponent < 0 || exponent > kWordDigits ||
      __builtin_mul_overflow(magnitude, static_cast<uint64_t>(kPowersOfTen[exponent]), &magnitude))
    return false;
  const int spare = 4 * fraction_digits - scale;
  const uint64_t kept = spare == 0   ? magnitude
                        : spare == 2 ? magnitude / 100
                        : spare == 1 ? magnitude / 10
                                     : magnitude / 1000;
  const uint64_t minus = (header & NumericFormat::kShortMinus) != 0 ? ~uint64_t{0} : 0;
  unscaled = static_cast<int64_t>((kept ^ minus) - minus);
  return kept <= INT64_MAX && kept * static_cast<uint64_t>(kPowersOfTen[spare]) == magnitude;
}

// As read_any_numeric(), for a number that has at most kMaxDigits digits, and displays no more
// decimal places.
std::optional<NumericValue> read_numeric(std::string_view bytes, int scale);

// The vector kernels, for a block of at most kBlockRows numbers. They write whole vectors
// of numerics at equal distances, and return that distance, or 0 if they leave the block to the
// reference.
size_t write_numeric_block(const NumericFormat& format, std::span<const int64_t> numbers,
                           char* out);
size_t write_numeric_block(const NumericFormat& format, std::span<const Int128> numbers, char* out);

}  // namespace cobol_fdw::decode
