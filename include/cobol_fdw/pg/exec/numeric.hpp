#pragma once

#include <bit>
#include <cstring>
#include <utility>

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

  // `out` is aligned for an int32, and moves past the value to the next such place.
  Datum write(Int128 unscaled, char*& out) const;

  Datum write(int64_t unscaled, char*& out) const {
    static_assert(std::endian::native == std::endian::little);
    const uint64_t magnitude = unscaled < 0 ? 0 - static_cast<uint64_t>(unscaled) : unscaled;
    if (magnitude - 1 >= most_for_one_word_) return write(Int128{unscaled}, out);

    // Four digits, the most significant first, and no branch on their values.
    const uint64_t aligned = magnitude * alignment_;
    const auto high = static_cast<uint32_t>(aligned / 100'000'000);
    const auto low = static_cast<uint32_t>(aligned % 100'000'000);
    uint64_t digits = high / kBase | uint64_t{high % kBase} << 16 | uint64_t{low / kBase} << 32 |
                      uint64_t{low % kBase} << 48;
    const int leading = std::countr_zero(digits) / 16;
    const int trailing = std::countl_zero(digits) / 16;
    digits >>= 16 * leading;

    const uint16_t header = short_header(unscaled < 0, 3 - leading - fraction_digits_);
    char* start = std::exchange(out, out + 16);
    SET_VARSIZE(start, VARHDRSZ + sizeof(header) + sizeof(int16) * (4 - leading - trailing));
    std::memcpy(start + VARHDRSZ, &header, sizeof(header));
    std::memcpy(start + VARHDRSZ + sizeof(header), &digits, sizeof(digits));
    return PointerGetDatum(start);
  }

 private:
  static constexpr uint32_t kBase = 10'000;
  static constexpr int kMostShortScale = 0x3F;

  uint16_t short_header(bool is_negative, int weight) const {
    return 0x8000 | (is_negative ? 0x2000 : 0) | display_scale_ << 7 | (weight & 0x7F);
  }

  int display_scale_;
  int fraction_digits_;  // in base 10000
  uint64_t alignment_;   // the power of ten that fills the last of those
  uint64_t most_for_one_word_;
};

}  // namespace cobol_fdw::pg
