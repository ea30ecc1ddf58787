#include "cobol_fdw/decode/stored_numeric.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace cobol_fdw::decode {

void write_numeric(const NumericFormat& format, Int128 number, char* out) {
  std::array<uint16_t, 12> digits{};  // from the least significant
  UInt128 rest = number < 0 ? 0 - static_cast<UInt128>(number) : number;
  int places = 0;
  // Dividing 128 bits is slow, so it is done once for four digits.
  constexpr auto kWordBase = static_cast<uint64_t>(kPowersOfTen[16]);
  for (uint64_t factor = format.alignment; rest != 0; factor = 1) {
    const uint64_t base = kWordBase / factor;
    const UInt128 above = rest < base ? 0 : rest / base;
    uint64_t word = static_cast<uint64_t>(rest - above * base) * factor;
    rest = above;
    for (int i = 0; i < 4; ++i, word /= kNumericBase) digits.at(places++) = word % kNumericBase;
  }
  while (places > 0 && digits[places - 1] == 0) --places;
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

std::optional<NumericValue> read_any_numeric(std::string_view bytes, int scale) {
  const auto halfword = [&](size_t index) {
    uint16_t value = 0;
    std::memcpy(&value, &bytes[index * sizeof(value)], sizeof(value));
    return value;
  };
  // The long header is for a display scale or weight above 63. The last form marks NaN and the
  // infinities.
  constexpr int kLongMinus = 1;
  constexpr int kShortForm = 2;
  const uint16_t header = halfword(0);
  const int form = header >> 14;
  if (form > kShortForm) return std::nullopt;
  const bool is_short = form == kShortForm;
  const bool negative = is_short ? (header & NumericFormat::kShortMinus) != 0 : form == kLongMinus;
  const int display_scale = is_short ? header >> 7 & 0x3F : header & 0x3FFF;
  const int weight = is_short
                         ? static_cast<int8_t>((header & NumericFormat::kShortWeight) << 1) >> 1
                         : static_cast<int16_t>(halfword(1));
  const size_t first = is_short ? 1 : 2;
  const size_t end = bytes.size() / sizeof(uint16_t);
  if (first == end) return NumericValue{0, display_scale};

  // The last digit is never zero, and counts 10^exponent of the units.
  const int exponent = scale + 4 * (weight + 1 - static_cast<int>(end - first));
  if (exponent <= -4 || exponent > kMaxDigits) return std::nullopt;
  const auto cut = static_cast<uint32_t>(kPowersOfTen[std::max(-exponent, 0)]);
  const uint32_t last = halfword(end - 1);
  if (last % cut != 0) return std::nullopt;

  constexpr UInt128 kLargest = ~UInt128{0} >> 1;
  UInt128 magnitude = 0;
  for (size_t i = first; i + 1 < end; ++i) {
    if (magnitude > kLargest / kNumericBase) return std::nullopt;
    magnitude = magnitude * kNumericBase + halfword(i);
  }
  if (__builtin_mul_overflow(magnitude, kNumericBase / cut, &magnitude) || magnitude > kLargest ||
      __builtin_mul_overflow(magnitude + last / cut,
                             static_cast<UInt128>(kPowersOfTen[std::max(exponent, 0)]),
                             &magnitude) ||
      magnitude > kLargest) {
    return std::nullopt;
  }
  const auto unscaled = static_cast<Int128>(magnitude);
  return NumericValue{negative ? -unscaled : unscaled, display_scale};
}

std::optional<NumericValue> read_numeric(std::string_view bytes, int scale) {
  const std::optional<NumericValue> number = read_any_numeric(bytes, scale);
  constexpr Int128 kLimit = kPowersOfTen[kMaxDigits];
  const bool fits = number && number->display_scale <= scale && number->unscaled < kLimit &&
                    number->unscaled > -kLimit;
  return fits ? number : std::nullopt;
}

}  // namespace cobol_fdw::decode
