#include "cobol_fdw/decode/stored_numeric.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace cobol_fdw::decode {

void write_numeric(const NumericFormat& format, Int128 number, char* out) {
  std::array<uint16_t, 11> digits{};  // from the least significant, for 39 decimal ones and 3 more
  UInt128 rest = number < 0 ? 0 - static_cast<UInt128>(number) : number;
  int places = 0;
  for (uint32_t base = kNumericBase / format.alignment; rest != 0; base = kNumericBase) {
    digits.at(places++) = rest % base * (kNumericBase / base);
    rest /= base;
  }
  const int weight = places == 0 ? 0 : places - 1 - format.fraction_digits;

  std::array<uint16_t, kMaxNumericBytes / sizeof(uint16_t)> halfwords{};
  uint16_t* next = &halfwords[2];
  if (format.has_short_header()) {
    *next++ = format.short_header() | (number < 0 ? NumericFormat::kShortMinus : 0) |
              (weight & NumericFormat::kShortWeight);
  } else {
    constexpr uint16_t kLongMinus = 0x4000;
    *next++ = format.display_scale | (number < 0 ? kLongMinus : 0);
    *next++ = weight;
  }
  const std::span used(digits.data(), places);
  const auto least = std::find_if(used.begin(), used.end(), [](uint16_t d) { return d != 0; });
  next = std::reverse_copy(least, used.end(), next);
  halfwords[0] = (next - halfwords.data()) * sizeof(uint16_t) << kSizeShift;
  std::memcpy(out, halfwords.data(), sizeof(halfwords));
}

std::optional<NumericValue> read_numeric(std::string_view bytes, int scale) {
  const auto halfword = [&](size_t index) {
    uint16_t value = 0;
    std::memcpy(&value, &bytes[index * sizeof(value)], sizeof(value));
    return value;
  };
  // The long header is for a display scale or weight above 63, and marks NaN and the infinities.
  constexpr int kShortForm = 2;
  const uint16_t header = halfword(0);
  const int display_scale = header >> 7 & 0x3F;
  if (header >> 14 != kShortForm || display_scale > scale) return std::nullopt;

  const int weight = static_cast<int8_t>((header & NumericFormat::kShortWeight) << 1) >> 1;
  Int128 magnitude = 0;
  for (size_t i = 1; i < bytes.size() / sizeof(uint16_t); ++i) {
    const int exponent = scale + 4 * (weight + 1 - static_cast<int>(i));
    Int128 part = halfword(i);
    if (exponent < 0) part /= kPowersOfTen[-exponent];
    if (exponent > kMaxDigits ||
        __builtin_mul_overflow(part, kPowersOfTen[std::max(exponent, 0)], &part) ||
        __builtin_add_overflow(magnitude, part, &magnitude) ||
        magnitude >= kPowersOfTen[kMaxDigits]) {
      return std::nullopt;
    }
  }
  return NumericValue{(header & NumericFormat::kShortMinus) != 0 ? -magnitude : magnitude,
                      display_scale};
}

}  // namespace cobol_fdw::decode
