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

  std::array<uint16_t, kMostNumericBytes / sizeof(uint16_t)> halfwords{};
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

}  // namespace cobol_fdw::decode
