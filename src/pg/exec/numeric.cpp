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
  const std::array<uint64_t, 6> words = {
      top == 0 ? 0 : four_digits(top), four_digits(static_cast<uint64_t>(rest) - top * kWordBase),
      four_digits(static_cast<uint64_t>(magnitude - rest * divisor) * alignment_)};

  // Without branches, since the sizes of a column's values vary.
  const int first_word = static_cast<int>(top == 0) * (1 + static_cast<int>(words[1] == 0));
  const int last_word = 2 - static_cast<int>(words[2] == 0) * (1 + static_cast<int>(words[1] == 0));
  const int first = 4 * first_word + std::countr_zero(words[first_word] | uint64_t{1} << 63) / 16;
  const int end = 4 * last_word + 4 - trailing_zero_digits(words[last_word]);
  const int unless_zero = -static_cast<int>(magnitude != 0);
  const int weight = (11 - first - fraction_digits_) & unless_zero;

  std::array<uint16_t, 2> header = {short_header(sign != 0, weight), static_cast<uint16_t>(weight)};
  const bool is_short = display_scale_ <= kMostShortScale;
  if (!is_short) header[0] = (sign != 0 ? 0x4000 : 0) | display_scale_;
  const size_t digits_at = VARHDRSZ + (is_short ? 1 : 2) * sizeof(uint16_t);
  SET_VARSIZE(out, digits_at + ((end - first) & unless_zero) * sizeof(int16_t));
  std::memcpy(out + VARHDRSZ, header.data(), sizeof(header));
  std::memcpy(out + digits_at,
              reinterpret_cast<const char*>(words.data()) + first * sizeof(int16_t),
              3 * sizeof(uint64_t));
  return out + kMostBytes;
}

}  // namespace cobol_fdw::pg
