#pragma once

#include <bit>
#include <cstring>

#include "cobol_fdw/base/decimal.hpp"
#include "cobol_fdw/pg/server/postgres.hpp"

namespace cobol_fdw::pg {

// Writes values of type numeric as the server stores them, which pg_upgrade keeps from changing: a
// header, then the digits in base 10000 without zeros at either end.
class NumericWriter {
 public:
  static constexpr size_t kMostBytes = 32;

  // Values are multiples of 10^-scale, to be shown with display_scale decimal places.
  NumericWriter(int scale, int display_scale);

  // `out` is aligned for an int32 and has room for kMostBytes. The next such place is returned.
  char* write(Int128 unscaled, char* out) const;

  char* write(int64_t unscaled, char* out) const {
    const uint64_t magnitude = unscaled < 0 ? 0 - static_cast<uint64_t>(unscaled) : unscaled;
    // The copy lets the compiler keep this object in registers.
    if (magnitude >= one_word_limit_) return NumericWriter(*this).write(Int128{unscaled}, out);

    // No branch depends on the digits, not even for zero.
    uint64_t digits = four_digits(magnitude * alignment_);
    const int first = std::countr_zero(digits | uint64_t{1} << 63) / 16;
    const int last = 3 - trailing_zero_digits(digits);
    const int unless_zero = -static_cast<int>(digits != 0);
    digits >>= 16 * first;

    const uint16_t header =
        short_header(unscaled < 0, (3 - first - fraction_digits_) & unless_zero);
    SET_VARSIZE(out,
                VARHDRSZ + sizeof(header) + sizeof(int16) * ((last - first + 1) & unless_zero));
    std::memcpy(out + VARHDRSZ, &header, sizeof(header));
    std::memcpy(out + VARHDRSZ + sizeof(header), &digits, sizeof(digits));
    return out + 16;
  }

 private:
  static constexpr int kMostShortScale = 0x3F;

  // The digits of a number below 10^16, as they lie in memory with the most significant first.
  static uint64_t four_digits(uint64_t number) {
    static_assert(std::endian::native == std::endian::little);
    const uint64_t high = number / 100'000'000;
    const uint64_t low = number % 100'000'000;
    // Dividing by multiplication is exact below 10^8.
    const uint64_t quotients = (high * 109'951'163 >> 40) | (low * 109'951'163 >> 40) << 32;
    return quotients | ((high | low << 32) - quotients * 10'000) << 16;
  }

  // Counting from this end is quick on every CPU.
  static int trailing_zero_digits(uint64_t digits) {
    return std::countr_zero(__builtin_bswap64(digits | 1)) / 16;
  }

  uint16_t short_header(bool is_negative, int weight) const {
    return 0x8000 | static_cast<int>(is_negative) << 13 | display_scale_ << 7 | (weight & 0x7F);
  }

  int display_scale_;
  int fraction_digits_;  // in base 10000
  uint64_t alignment_;   // the power of ten that fills the last of those
  uint64_t one_word_limit_;
};

}  // namespace cobol_fdw::pg
