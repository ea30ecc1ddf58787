#include "cobol_fdw/decode/stored_numeric.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace cobol_fdw::decode {

namespace {

// The four digits of a number below 10^16, as they lie in memory with the most significant first.
uint64_t digits_of(uint64_t number) {
  const auto two_digits = [](uint32_t half) -> uint64_t {
    return half / kNumericBase | half % kNumericBase << 16;
  };
  constexpr uint64_t kHalfBase = kNumericBase * kNumericBase;
  return two_digits(number / kHalfBase) | two_digits(number % kHalfBase) << 32;
}

}  // namespace

void write_numeric(const NumericFormat& format, Int128 number, char* out) {
  std::array<uint64_t, 3> words{};  // from the least significant
  int word_count = 0;
  const Int128 sign = number >> 127;
  UInt128 rest = static_cast<UInt128>(number ^ sign) - sign;
  // Dividing 128 bits is slow, so it is done once for four digits.
  constexpr auto kWordBase = static_cast<uint64_t>(kPowersOfTen[16]);
  for (uint64_t base = kWordBase / format.alignment, factor = format.alignment; rest != 0;
       base = kWordBase, factor = 1) {
    const UInt128 above = rest < base ? 0 : rest / base;
    words.at(word_count++) = digits_of(static_cast<uint64_t>(rest - above * base) * factor);
    rest = above;
  }

  // The leading zeros go where the header is about to be written.
  const int header_bytes = format.has_short_header() ? 6 : 8;
  const int leading_zeros = word_count == 0 ? 0 : std::countr_zero(words[word_count - 1]) / 16;
  int at = header_bytes - 2 * leading_zeros;
  uint32_t size = header_bytes;
  for (int i = word_count - 1; i >= 0; --i) {
    std::memcpy(out + at, &words[i], sizeof(uint64_t));
    at += sizeof(uint64_t);
    if (words[i] != 0) size = at - std::countl_zero(words[i]) / 16 * 2;
  }

  const int weight =
      word_count == 0 ? 0 : 4 * word_count - leading_zeros - 1 - format.fraction_digits;
  const auto put = [out](int offset, auto value) {
    std::memcpy(out + offset, &value, sizeof value);
  };
  put(0, size << kSizeShift);
  if (format.has_short_header()) {
    put(4, static_cast<uint16_t>(format.short_header() | (sign & NumericFormat::kShortMinus) |
                                 (weight & NumericFormat::kShortWeight)));
  } else {
    constexpr uint16_t kLongMinus = 0x4000;
    put(4, static_cast<uint16_t>(format.display_scale | (sign & kLongMinus)));
    put(6, static_cast<int16_t>(weight));
  }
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
