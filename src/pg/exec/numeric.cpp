#include "cobol_fdw/pg/exec/numeric.hpp"

#include <array>

namespace cobol_fdw::pg {
namespace {

constexpr auto kWordBase = static_cast<uint64_t>(kPowersOfTen[16]);

}  // namespace

NumericWriter::NumericWriter(int scale, int display_scale)
    : display_scale_(display_scale),
      fraction_digits_((scale + 3) / 4),
      alignment_(static_cast<uint64_t>(kPowersOfTen[fraction_digits_ * 4 - scale])),
      one_word_limit_(display_scale <= kMostShortScale
                          ? static_cast<uint64_t>(kPowersOfTen[16 - (fraction_digits_ * 4 - scale)])
                          : 0) {}

char* NumericWriter::write(Int128 unscaled, char* out) const {
  const Int128 sign = unscaled >> 127;
  const UInt128 magnitude = (static_cast<UInt128>(unscaled) ^ sign) - sign;

  // Three words of four digits, the most significant first. Only the last needs aligning.
  const uint64_t divisor = one_word_limit_ != 0 ? one_word_limit_ : kWordBase / alignment_;
  const UInt128 rest = magnitude / divisor;
  const auto top = static_cast<uint64_t>(rest < kWordBase ? 0 : rest / kWordBase);
  const std::array<uint64_t, 3> words = {
      top == 0 ? 0 : four_digits(top), four_digits(static_cast<uint64_t>(rest) - top * kWordBase),
      four_digits(static_cast<uint64_t>(magnitude - rest * divisor) * alignment_)};

  int first_word = 0;
  int last_word = 2;
  while (first_word < 2 && words[first_word] == 0) ++first_word;
  while (last_word > first_word && words[last_word] == 0) --last_word;
  const int leading = std::countr_zero(words[first_word]) / 16;
  const int trailing = std::countl_zero(words[last_word]) / 16;
  const int count = std::max(4 * (last_word - first_word + 1) - leading - trailing, 0);
  const int weight = count == 0 ? 0 : 4 * (3 - first_word) - leading - 1 - fraction_digits_;

  char* next = out + VARHDRSZ;
  const auto append = [&](auto value, size_t size) {
    std::memcpy(next, &value, sizeof(value));
    next += size;
  };
  if (display_scale_ <= kMostShortScale) {
    append(short_header(sign != 0, weight), sizeof(uint16_t));
  } else {
    append(static_cast<uint16_t>((sign != 0 ? 0x4000 : 0) | display_scale_), sizeof(uint16_t));
    append(static_cast<int16_t>(weight), sizeof(int16_t));
  }
  SET_VARSIZE(out, next - out + count * sizeof(int16_t));
  if (count > 0) append(words[first_word] >> 16 * leading, (4 - leading) * sizeof(int16_t));
  for (int word = first_word + 1; word <= last_word; ++word) append(words[word], sizeof(uint64_t));
  return out + kMostBytes;
}

}  // namespace cobol_fdw::pg
