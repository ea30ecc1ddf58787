#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "cobol_fdw/base/decimal.hpp"

// Exact numbers as PostgreSQL stores a numeric, which pg_upgrade keeps from changing: a size, a
// header, and digits in base 10000 without zeros at either end.
namespace cobol_fdw::decode {

inline constexpr int kNumericBase = 10'000;
inline constexpr size_t kMaxNumericBytes = 32;

// The size has two flag bits below it, on a little-endian machine.
inline constexpr int kSizeShift = 2;
static_assert(std::endian::native == std::endian::little);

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

// The same for a number that has at most kMaxDigits digits, and displays no more decimal places.
std::optional<NumericValue> read_numeric(std::string_view bytes, int scale);

// The vector kernels, for a block of at most kBlockRows numbers. They write whole vectors
// of numerics at equal distances, and return that distance, or 0 if they leave the block to the
// reference.
size_t write_numeric_block(const NumericFormat& format, std::span<const int64_t> numbers,
                           char* out);
size_t write_numeric_block(const NumericFormat& format, std::span<const Int128> numbers, char* out);

}  // namespace cobol_fdw::decode
