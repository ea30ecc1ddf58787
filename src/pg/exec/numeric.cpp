#include "cobol_fdw/pg/exec/numeric.hpp"

#include <array>

namespace cobol_fdw::pg {

NumericWriter::NumericWriter(int scale, int display_scale)
    : display_scale_(display_scale),
      fraction_digits_((scale + 3) / 4),
      alignment_(static_cast<uint64_t>(kPowersOfTen[fraction_digits_ * 4 - scale])),
      most_for_one_word_(display_scale <= kMostShortScale
                             ? static_cast<uint64_t>(kPowersOfTen[16]) / alignment_ - 1
                             : 0) {}

Datum NumericWriter::write(Int128 unscaled, char*& out) const {
  UInt128 magnitude = unscaled < 0 ? 0 - static_cast<UInt128>(unscaled) : unscaled;

  // The least significant first. Taking 16 decimal digits at a time spares wide divisions.
  constexpr auto kChunk = static_cast<uint64_t>(kPowersOfTen[16]);
  std::array<int16, 12> digits{};
  int end = 0;
  for (uint64_t factor = alignment_; magnitude != 0; factor = 1) {
    const uint64_t divisor = kChunk / factor;
    const UInt128 rest = magnitude < divisor ? 0 : magnitude / divisor;
    uint64_t chunk = static_cast<uint64_t>(magnitude - rest * divisor) * factor;
    for (int i = 0; i < 4; ++i, chunk /= kBase) digits[end++] = static_cast<int16>(chunk % kBase);
    magnitude = rest;
  }
  while (end > 0 && digits[end - 1] == 0) --end;
  int first = 0;
  while (first < end && digits[first] == 0) ++first;

  char* start = std::exchange(out, out + kMostBytes);
  char* next = start + VARHDRSZ;
  const auto append = [&](int word) {
    const auto narrow = static_cast<uint16_t>(word);
    next = std::copy_n(reinterpret_cast<const char*>(&narrow), sizeof(narrow), next);
  };
  const int weight = end == 0 ? 0 : end - 1 - fraction_digits_;
  if (display_scale_ <= kMostShortScale) {
    append(short_header(unscaled < 0, weight));
  } else {
    append((unscaled < 0 ? 0x4000 : 0) | display_scale_);
    append(weight);
  }
  while (end > first) append(digits[--end]);
  SET_VARSIZE(start, next - start);
  return PointerGetDatum(start);
}

}  // namespace cobol_fdw::pg
